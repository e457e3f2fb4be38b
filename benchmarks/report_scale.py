"""Time and memory of `upsolve report` on a made-up trace of 100,000 attempts, 25,000 problems and 30 tags.

uv run benchmarks/report_scale.py
"""

import json
import random
import statistics
import tempfile
from pathlib import Path

from harness import UPSOLVE, timed

from upsolve.critic.diagnosis import FAILURE_CLASSES
from upsolve.db.connection import Database
from upsolve.trace.runs import create_run
from upsolve.trace.settings import RunSettings

CRITICS = ("first", "second", "third")
ERRORS = ("WA", "WA", "WA", "TLE", "IndexError", "TypeError", "CE")


def fill(db: Database, critics: tuple[str, ...]) -> None:
    draw = random.Random(0)
    run = create_run(db, RunSettings("made up", None), [], "none", None)
    for number in range(25_000):
        tags = json.dumps([f"tag {tag}" for tag in draw.sample(range(30), 2)])
        problem = {"hash": number, "id": number, "title": "", "rating": draw.randrange(800, 3200), "tags": tags}
        db.insert("problems", problem | {"only_samples": 0, "has_plus_tests": 0, "body": "x" * 1500})
        solved = draw.random() < 0.4
        solve = db.insert(
            "solves", {"run_id": run.id, "problem_hash": number, "outcome": "solved" if solved else "unsolved"}
        )
        for turn in range(4):
            step = {"solve_id": solve, "round": turn}
            error = None if solved and turn == 3 else draw.choice(ERRORS)
            verdict = dict.fromkeys(("status", "base_status"), "WA" if error else "AC") | {
                "error_type": error,
                "signature": error,
            }
            db.insert(
                "attempts",
                step | verdict | {"sandbox": "", "language": "python", "code": "x" * 600, "verdict": "x" * 900},
            )
            for role in ("generator", *(f"critic {critic}" for critic in critics if turn < 3)):
                call = {
                    "role": role,
                    "sample": 0,
                    "request_hash": draw.random(),
                    "model": role,
                    "state": "done",
                    "started": "",
                }
                db.insert(
                    "calls",
                    step | call | {"input_tokens": 900, "output_tokens": 200, "cost": 0.001, "request": "x" * 1500},
                )
            for critic in critics if turn < 3 else ():
                said = {
                    "failure_class": draw.choice(FAILURE_CLASSES),
                    "confidence": draw.randrange(101) / 100,
                    "hypothesis": "x" * 300,
                }
                db.insert(
                    "diagnoses",
                    step | said | {"critic": critic, "calibrated": draw.random(), "seconds": 1, "cost": 0.001},
                )
            if turn < 3:
                choice = {"sole_critic": draw.choice(critics), "confidence": draw.random(), "probability": 0.93}
                db.insert("choices", step | choice | {"followed": "[]", "explored": 0, "reason": "x" * 100})


for count in (1, 3):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.db")
        with Database(path, create=True) as trace, trace.transaction():
            fill(trace, CRITICS[:count])
        timings = [timed([*UPSOLVE, "report", "--db", path, "--json"]) for _ in range(3)]
        print(
            f"{json.loads(timings[0].output)['attempts']} attempts, {count} critics a round: "
            f"{statistics.median(t.seconds for t in timings):.1f} s, peak {max(t.peak_mb for t in timings):.0f} MB"
        )
