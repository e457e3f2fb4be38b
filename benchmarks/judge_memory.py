"""Peak memory of `upsolve judge` as the number of samples grows.

uv run benchmarks/judge_memory.py [COUNT]...
"""

import sys
import tempfile
from pathlib import Path

from harness import UPSOLVE, timed, write_lines

for count in map(int, sys.argv[1:] or (10_000, 100_000)):
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            {"task_id": "HumanEval/23", "completion": f"    return len(string) + {n % 2}  # {n}"} for n in range(count)
        )
        samples = write_lines(Path(folder, "samples.jsonl"), rows)
        # Through a shell, so that this script's own memory is not counted and the output is not kept.
        command = ["sh", "-c", '"$@" | tail -n 1', "sh", *UPSOLVE, "judge", "humaneval", "--samples", samples, "--json"]
        timing = timed(command)
        assert f'"total": {count}, "accepted": {(count + 1) // 2},' in timing.output, timing.output
        print(
            f"{count} samples: {count / timing.seconds:.0f} a second, peak {timing.peak_mb:.0f} MB",
            flush=True,
        )
