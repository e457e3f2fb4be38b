"""Checks `critics compare` on a known answer: good diagnoses must beat their halves, and those must beat wrong ones.

    uv run benchmarks/known_diagnoses.py TRACE      # run it again to go on after a stop

known_diagnoses.jsonl holds Granite's failed first attempts at the sanitized problems of MBPP's training split. Their
diagnoses are model-written, by a strong model that saw only what a critic sees with `judge` feedback.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DATA, UPSOLVE, read_lines

from upsolve import api
from upsolve.critic.diagnosis import Case

FILE = Path(__file__).with_suffix(".jsonl")
KNOWN = {row["task_id"]: row for row in read_lines(FILE)}
# Each problem is paired with the one that is halfway round the list.
_IDS = list(KNOWN)
ANOTHER = dict(zip(_IDS, _IDS[len(_IDS) // 2 :] + _IDS[: len(_IDS) // 2], strict=True))


def known(problem: str) -> dict:
    return {field: KNOWN[problem][field] for field in ("hypothesis", "fix_strategy", "confidence")}


def whole(case: Case) -> dict:
    return known(case.brief.id)


def without_the_fix(case: Case) -> dict:
    return known(case.brief.id) | {"fix_strategy": "Correct that."}


def shuffled(case: Case) -> dict:
    return known(ANOTHER[case.brief.id])


def main(trace: Path) -> None:
    if not trace.exists():
        rows = [
            row for row in json.loads((DATA / "sanitized-mbpp.json").read_text()) if f"Mbpp/{row['task_id']}" in KNOWN
        ]
        with tempfile.TemporaryDirectory() as folder:
            problems = Path(folder, "mbpp-training.json")
            problems.write_text(json.dumps(rows))
            api.import_samples(problems, samples=FILE, db=trace)
    critics = [f"{__file__}:{critic.__name__}" for critic in (whole, without_the_fix, shuffled)]
    api.compare_critics(run=1, generator="local", critics=critics, db=trace)
    subprocess.run([*UPSOLVE, "report", "--db", trace], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
