"""Fits the chance that a program which passes the examples passes the hidden tests, and scores it on other problems.

    uv run benchmarks/program_chance.py fit LDB FOLDER      # writes the weights into the package
    uv run benchmarks/program_chance.py score LDB FOLDER

LDB is a clone of FloridSleeves/LLMDebugger. What is run is kept in FOLDER, so a command goes on after a stop.

A problem's programs are dealt out as a solve might meet them: some have failed, and one or three are candidates.
"""

import itertools
import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import read_lines
from ldb import auroc_interval, first_attempts_in, problems_to_fit_on, programs_in, regression, ship

from upsolve.calibration.measures import auroc, ece, forecasts
from upsolve.calibration.recalibration import FOLDS, fold_of
from upsolve.judge.local.judge import LocalJudge
from upsolve.judge.probes.chance import Signs, behaviour_of, chance_from, chance_under, signs_of_programs
from upsolve.judge.probes.probes import Probes
from upsolve.problems.problem import Problem, Program
from upsolve.runs.sets import load

DEALS_PER_PROBLEM = 24
INVERSE_PENALTY = 1.0


class Candidate(NamedTuple):
    problem: str
    signs: Signs
    passed: bool


def ran(problems: dict[str, Problem], programs: list[tuple[str, str]], log: Path) -> dict[str, list[dict]]:
    """Return, by problem, how each program does on the examples, on all tests and on the further inputs."""

    def run(key: str, code: str) -> dict:
        probes = Probes(problems[key], lambda: judge)
        row = {"problem": key, "code": code, "examples": False, "passed": False}
        if not probes.problem.tests or judge.judge(probes.problem, Program(code)).status == "AC":
            passed = judge.judge(problems[key], Program(code)).status == "AC"
            row |= {"examples": True, "passed": passed, "behaviour": behaviour_of(probes, Program(code))}
        return row

    log.touch()
    done = {(row["problem"], row["code"]) for row in read_lines(log)}
    distinct = [program for program in dict.fromkeys(programs) if program[0] in problems]
    with LocalJudge() as judge, ThreadPoolExecutor(2) as pool, log.open("a") as file:
        for row in pool.map(lambda program: run(*program), [one for one in distinct if one not in done]):
            print(json.dumps(row), file=file, flush=True)
    by_problem = defaultdict(list)
    for row in read_lines(log):
        by_problem[row["problem"]].append(row)
    return by_problem


def candidates_among(failed: list[dict], new: list[dict]) -> list[Candidate]:
    """Return the new programs that pass the examples. If an earlier one was right, the solve never came so far."""
    passing = [row for row in new if row["examples"]]
    if any(row["passed"] for row in failed):
        return []
    refuted = [tuple(row["behaviour"]) for row in failed if row["examples"]]
    failed_examples = sum(not row["examples"] for row in failed + new)
    signs = signs_of_programs([tuple(row["behaviour"]) for row in passing], refuted, failed_examples)
    return [Candidate(row["problem"], its, row["passed"]) for row, its in zip(passing, signs, strict=True)]


def dealt(by_problem: dict[str, list[dict]]) -> Iterator[Candidate]:
    chance = random.Random(0)
    for rows in by_problem.values():
        for _ in range(DEALS_PER_PROBLEM):
            shuffled = chance.sample(rows, len(rows))
            failures = chance.randint(0, 2)
            new = shuffled[failures : failures + chance.choice([1, 3])]
            yield from candidates_among(shuffled[:failures], new)


def fitted(candidates: list[Candidate]) -> dict[str, float]:
    _, signs, passed = zip(*candidates, strict=True)
    return regression(signs, passed, [1 / DEALS_PER_PROBLEM] * len(candidates), INVERSE_PENALTY)


def print_scores(name: str, candidates: list[Candidate], chances: list[float]) -> None:
    passed = [candidate.passed for candidate in candidates]
    low, high = auroc_interval([candidate.problem for candidate in candidates], chances, passed, draws=1000)
    cases = forecasts(chances, passed)
    print(
        f"{name}: {len(candidates)} candidates, {np.mean(passed):.0%} right, mean chance {np.mean(chances):.0%}, "
        f"ECE {ece(cases):.3f}, AUROC {auroc(cases):.2f} [{low:.2f}, {high:.2f}]"
    )


def fit(ldb: Path, folder: Path) -> None:
    programs = [(key, code) for _, key, code in programs_in(ldb)]
    candidates = list(dealt(ran(problems_to_fit_on(), programs, folder / "fitting.jsonl")))
    weights = [fitted([one for one in candidates if fold_of(one.problem) != fold]) for fold in range(FOLDS)]
    chances = [chance_under(weights[fold_of(one.problem)], one.signs) for one in candidates]
    print_scores("out of fold", candidates, chances)
    ship("program", fitted(candidates))


def score(ldb: Path, folder: Path) -> None:
    for name in ("humaneval", "mbpp"):
        programs = [(row["task_id"], row["solution"]) for row in first_attempts_in(ldb, name)]
        by_problem = ran({problem.id: problem for problem in load(f"{name}+")}, programs, folder / f"{name}.jsonl")
        together = [candidates_among([], rows) for rows in by_problem.values()]
        pairs = [pair for rows in by_problem.values() for pair in itertools.permutations(rows, 2)]
        settings = {
            "alone": [one for rows in by_problem.values() for row in rows for one in candidates_among([], [row])],
            "after a failure": [one for failed, new in pairs for one in candidates_among([failed], [new])],
            "among three": [one for candidates in together for one in candidates],
        }
        for setting, candidates in settings.items():
            print_scores(f"{name}+, {setting}", candidates, [chance_from(one.signs, "program") for one in candidates])
        mixed = [candidates for candidates in together if len({one.passed for one in candidates}) == 2]
        print(
            f"  where right and wrong ones pass the examples ({len(mixed)} problems), the likeliest is right in "
            f"{sum(map(share_right_of_the_likeliest, mixed)):.1f}, and one at random in "
            f"{sum(np.mean([one.passed for one in candidates]) for candidates in mixed):.1f}"
        )


def share_right_of_the_likeliest(candidates: list[Candidate]) -> float:
    chances = [round(chance_from(one.signs, "program"), 4) for one in candidates]
    return float(np.mean([one.passed for one, its in zip(candidates, chances, strict=True) if its == max(chances)]))


{"fit": fit, "score": score}[sys.argv[1]](*map(Path, sys.argv[2:]))
