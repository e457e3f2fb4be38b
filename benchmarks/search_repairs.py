"""How many real failures the critic `search` repairs with no model, and how well its confidence predicts that.

    uv run benchmarks/search_repairs.py models LDB FOLDER        # a clone of FloridSleeves/LLMDebugger
    uv run benchmarks/search_repairs.py students FOLDER
    uv run benchmarks/search_repairs.py contest PACKAGES GENERATORS FOLDER     # as for contest_submissions.py
    uv run benchmarks/search_repairs.py speed

The traces go in FOLDER. Run a command again to go on after a stop.
"""

import json
import re
import sqlite3
import statistics
import sys
import time
from pathlib import Path

from harness import DATA, read_lines, write_lines
from ldb import auroc_interval, first_attempts_in

from upsolve import api
from upsolve.calibration.measures import auroc, ece, forecasts
from upsolve.critic.diagnosis import Case
from upsolve.critic.search.checks import checks_for
from upsolve.critic.search.searching import search
from upsolve.critic.search.trying import Tester
from upsolve.judge.disclosure import brief_of, disclose
from upsolve.judge.local.judge import LocalJudge
from upsolve.judge.probes.probes import Probes
from upsolve.models.prompts.history import Turn
from upsolve.problems.problem import Program
from upsolve.runs.sets import load

PATCHES = 3
FAILURES = """
    select p.id, d.confidence, d.seconds, first.status = 'AC', first.base_status = 'AC', s.outcome = 'solved'
    from solves s join problems p on p.hash = s.problem_hash
    join diagnoses d on d.solve_id = s.id and d.round = 0
    left join attempts first on first.solve_id = s.id and first.round = 1
"""


def repair(problems: str | Path, samples: Path, trace: Path, **options: str) -> None:
    if trace.exists():
        api.resume(db=trace)
    else:
        api.solve(problems, samples=samples, generator="none", critics=["search"], rounds=PATCHES, db=trace, **options)
    failures = sqlite3.connect(trace).execute(FAILURES).fetchall()
    patched = [row for row in failures if row[1] is not None]
    repaired, on_base, in_the_end = (sum(row[column] for row in patched) for column in (3, 4, 5))
    print(f"{trace.stem}: {len(failures)} failures, of which {len(patched)} get a patch")
    print(f"  the first patch repairs {repaired}, or {on_base} without plus tests; {PATCHES} repair {in_the_end}")
    print(f"  median seconds, with other solves running: {statistics.median(row[2] for row in failures):.1f}")
    cases = forecasts([row[1] for row in patched], [row[3] for row in patched])
    ids, chances, passed = ([row[column] for row in patched] for column in (0, 1, 3))
    low, high = auroc_interval(ids, chances, passed, draws=2000)
    print(f"  mean confidence {cases.confidence.mean():.2f}, ECE {ece(cases):.3f}")
    print(f"  AUROC among patches {auroc(cases):.2f} [{low:.2f}, {high:.2f}]")
    everything = forecasts([row[1] or 0 for row in failures], [row[3] or 0 for row in failures])
    print(f"  AUROC among all failures, with no patch as a chance of 0: {auroc(everything):.2f}")


def models(ldb: Path, folder: Path) -> None:
    for name in ("humaneval", "mbpp"):
        samples = first_attempts_in(ldb, name)
        repair(f"{name}+", write_lines(folder / f"{name}.jsonl", samples), folder / f"{name}.db")


def students(folder: Path) -> None:
    exercises = DATA / "student-bugs"
    repair(exercises / "problems.jsonl", exercises / "bugs.jsonl", folder / "students.db", feedback="full")


def contest(packages: Path, generators: Path, folder: Path) -> None:
    """`fix` gets each wrong submission with an input generator, and an accepted submission as its brute force."""
    log = folder / "contest.jsonl"
    log.touch()
    done = {row["name"] for row in read_lines(log)}
    for generator in sorted(generators.glob("*.py")):
        package = packages / generator.stem
        stated = re.search(r"MAX_SIZE = ([\d_]+)(?:\*\*(\d+))?", generator.read_text())
        tools = {"gen": generator, "brute": min(package.glob("submissions/accepted/*.c*")), "cases": 300}
        tools["max_size"] = stated and int(stated[1]) ** int(stated[2] or 1)
        for submission in sorted(package.glob("submissions/*/*")):
            name = submission.relative_to(packages).as_posix()
            is_searchable = submission.suffix in (".c", ".cc", ".cpp", ".java", ".py")
            if name in done or submission.parent.name != "wrong_answer" or not is_searchable:
                continue
            started = time.perf_counter()
            result = api.fix(package, submission, generator="none", critics=["search"], db=folder / "fix.db", **tools)
            row = {"name": name, "outcome": result.outcome, "attempts": result.attempts, "diff": result.diff}
            with log.open("a") as file:
                print(json.dumps(row | {"seconds": round(time.perf_counter() - started)}), file=file)
    for row in read_lines(log):
        print(f"{row['name']}: {row['outcome']} after {row['attempts']} attempts and {row['seconds']} s")


def speed() -> None:
    """Time whole searches, one at a time, including making the edits and finding which lines the tests reach."""
    problems = {problem.id: problem for problem in load("humaneval")}
    seconds = []
    tried = 0
    with LocalJudge() as judge:
        for row in read_lines(DATA / "samples/humaneval-codellama.jsonl"):
            problem = problems[row["task_id"]]
            turn = Turn(row["solution"], disclose(judge.judge(problem, Program(row["solution"])), "visible"))
            if turn.feedback.failures:
                tester = Tester(Probes(problem, lambda: judge), "python")
                started = time.perf_counter()
                search(tester, turn.code, checks_for(Case(brief_of(problem, "python"), (turn,), 0), tester.probes))
                seconds.append(time.perf_counter() - started)
                tried += tester.tried
    print(f"{len(seconds)} searches tried {tried} edits, {tried / sum(seconds):.0f} a second")
    print(f"seconds for a search: median {statistics.median(seconds):.2f}, most {max(seconds):.1f}")


{"models": models, "students": students, "contest": contest, "speed": speed}[sys.argv[1]](*map(Path, sys.argv[2:]))
