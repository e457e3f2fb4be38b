"""Fits the confidence of the critic `search`, and writes its weights into the package.

    uv run benchmarks/search_weights.py LDB LOG.jsonl      # run it again to go on after a stop

LDB is a clone of FloridSleeves/LLMDebugger, which holds three models' programs for MBPP. Only the problems that are not
in MBPP+ are used. For each program that fails the visible test, every patch that passes it is judged on the hidden
tests. A logistic regression then predicts that verdict. One more weight is fitted on the patches that would be
offered after a rejection. The figures that it prints are out of fold, by problem.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import read_lines
from ldb import problems_to_fit_on, programs_in, regression, ship
from scipy.optimize import minimize_scalar
from sklearn.metrics import log_loss

from upsolve.calibration.measures import auroc, ece, forecasts
from upsolve.calibration.recalibration import FOLDS, fold_of
from upsolve.critic.diagnosis import Case
from upsolve.critic.search.checks import checks_for
from upsolve.critic.search.critic import offers_for
from upsolve.critic.search.signs import REJECTED_PATCHES, signs_after
from upsolve.critic.search.trying import Tester
from upsolve.judge.disclosure import brief_of, disclose
from upsolve.judge.local.judge import LocalJudge
from upsolve.judge.probes.chance import chance_under
from upsolve.judge.probes.probes import Probes
from upsolve.models.prompts.history import Turn
from upsolve.problems.problem import Problem, Program


def searched(name: str, problem: Problem, code: str, judge: LocalJudge) -> dict:
    turn = Turn(code, disclose(judge.judge(problem, Program(code)), "judge"))
    row = {"name": name, "problem": problem.id, "status": turn.feedback.status, "patches": []}
    if any(failure.visible for failure in turn.feedback.failures):
        probes = Probes(problem, lambda: judge)
        checks = checks_for(Case(brief_of(problem, "python"), (turn,), 0), probes)
        for offer in offers_for(Tester(probes, "python"), code, checks, (turn,)):
            passed = judge.judge(problem, Program(offer.patch.code)).status == "AC"
            row["patches"].append({"signs": offer.signs, "passed": passed})
    return row


def fitted(rows: list[dict]) -> dict[str, float]:
    """Each failure has the same weight, however many patches fit it."""
    patches = [(patch, 1 / len(row["patches"])) for row in rows for patch in row["patches"]]
    signs = [patch["signs"] for patch, _ in patches]
    weights = regression(signs, [patch["passed"] for patch, _ in patches], [weight for _, weight in patches], c=0.1)

    def loss(weight: float) -> float:
        chances, passed = zip(*later_offers(rows, weights | {REJECTED_PATCHES: weight}), strict=True)
        return log_loss(passed, chances)

    return weights | {REJECTED_PATCHES: round(minimize_scalar(loss, bounds=(-5, 5)).x, 3)}


def later_offers(rows: list[dict], weights: dict[str, float]) -> Iterator[tuple[float, bool]]:
    """Yield the chance and the verdict of each patch that would be offered after a rejection."""
    for row in rows:
        likeliest = sorted(row["patches"], key=lambda patch: -chance_under(weights, patch["signs"]))
        for rejected, (previous, patch) in enumerate(pairwise(likeliest), 1):
            if previous["passed"]:
                break
            yield chance_under(weights, patch["signs"] | signs_after(rejected)), patch["passed"]


def print_out_of_fold(rows: list[dict]) -> None:
    chances = []
    passed = []
    later = []
    for fold in range(FOLDS):
        weights = fitted([row for row in rows if fold_of(row["problem"]) != fold])
        later += later_offers([row for row in rows if fold_of(row["problem"]) == fold], weights)
        for row in rows:
            if fold_of(row["problem"]) == fold and row["patches"]:
                its_chances = [chance_under(weights, patch["signs"]) for patch in row["patches"]]
                chances.append(max(its_chances))
                passed.append(row["patches"][np.argmax(its_chances)]["passed"])
    offered = [row["patches"] for row in rows if row["patches"]]
    print(f"{len(rows)} failures of {len({row['problem'] for row in rows})} problems; {len(offered)} get a patch")
    print(f"the first patch found is right for {sum(patches[0]['passed'] for patches in offered)}")
    print(f"the likeliest is right for {sum(passed)}")
    print(f"some patch is right for {sum(any(patch['passed'] for patch in patches) for patches in offered)}")
    cases = forecasts(chances, passed)
    print(f"the likeliest: mean chance {np.mean(chances):.2f}, AUROC {auroc(cases):.3f}, ECE {ece(cases):.3f}")
    chance, rate = np.mean(later, axis=0)
    print(f"{len(later)} offers after a rejection: mean chance {chance:.2f}, and {rate:.2f} are right")


def main(ldb: Path, log: Path) -> None:
    problems = problems_to_fit_on()
    log.touch()
    done = {row["name"] for row in read_lines(log)}
    distinct = {(key, code): name for name, key, code in reversed(list(programs_in(ldb))) if key in problems}
    work = [(name, problems[key], code) for (key, code), name in distinct.items() if name not in done]
    with LocalJudge() as judge, ThreadPoolExecutor(2) as pool, log.open("a") as file:
        for row in pool.map(lambda task: searched(*task, judge), work):
            print(json.dumps(row), file=file, flush=True)
    failures = [row for row in read_lines(log) if row["status"] != "AC"]
    print_out_of_fold(failures)
    ship("patch", fitted(failures))


main(*map(Path, sys.argv[1:]))
