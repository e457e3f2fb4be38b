"""The chance that a program which passes the examples passes the hidden tests, by how it behaves on further inputs.

Right programs agree with each other, and wrong ones are wrong in their own ways. No model and no brute force is needed.
"""

import contextlib
import functools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from upsolve.judge.probes.grouping import Groups
from upsolve.judge.probes.launching import CannotProbe
from upsolve.judge.probes.probes import Probes
from upsolve.judge.probes.subjects import Execution
from upsolve.judge.probes.varying import varied_inputs
from upsolve.problems.problem import Program

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.json")
_FURTHER_INPUTS = 24
SECONDS_PER_INPUT = 0.5

# A program's answer to each further input, or None where it crashed or ran out of time.
Behaviour = tuple[str | None, ...]
Signs = dict[str, float]


@dataclass(frozen=True)
class Setbacks:
    """What is known to be wrong among a solve's programs."""

    # These passed the examples, and then failed another test.
    refuted: Sequence[Program] = ()
    # This many failed the examples.
    failed_examples: int = 0


def further_inputs(probes: Probes) -> list[str]:
    return varied_inputs(probes.problem, _FURTHER_INPUTS)


def behaviour_of(probes: Probes, program: Program) -> Behaviour:
    inputs = further_inputs(probes)
    answered: Behaviour = ()
    with contextlib.suppress(CannotProbe), probes.judge().turn(), probes.subject(program) as subject:
        answered = behaviour_in(subject.outcomes(inputs, SECONDS_PER_INPUT))
    return answered + (None,) * (len(inputs) - len(answered))


def behaviour_in(executions: Sequence[Execution]) -> Behaviour:
    return tuple(execution.answer and " ".join(execution.answer.split()) for execution in executions)


def ranked(probes: Probes, candidates: Sequence[Program], setbacks: Setbacks) -> Groups:
    """Group candidates that behave alike, the likeliest first. All must pass the examples."""
    behaviours = [behaviour_of(probes, program) for program in candidates]
    refuted = [behaviour_of(probes, program) for program in setbacks.refuted]
    signs = signs_of_programs(behaviours, refuted, setbacks.failed_examples)
    chances = tuple(round(chance_from(its_signs, "program"), 4) for its_signs in signs)
    groups: dict[Behaviour, list[int]] = {}
    for position in sorted(range(len(candidates)), key=lambda position: -chances[position]):
        groups.setdefault(behaviours[position], []).append(position)
    return Groups(tuple(map(tuple, groups.values())), len(behaviours[0]), chances=chances)


def signs_of_programs(
    candidates: Sequence[Behaviour], refuted: Sequence[Behaviour], failed_examples: int
) -> list[Signs]:
    """Crashes are left out: further inputs may be illegal, and right programs crash on them too."""
    signs = []
    for position, behaviour in enumerate(candidates):
        rivals = [*candidates[:position], *candidates[position + 1 :]]
        answers = [answer for answer in behaviour if answer is not None]
        signs.append(
            {
                "programs that failed the examples": math.log1p(failed_examples),
                "refuted programs": math.log1p(len(refuted)),
                "like a refuted program": float(bool(answers) and behaviour in refuted),
                "rivals alike": math.log1p(rivals.count(behaviour) if answers else 0),
                "rivals unlike": math.log1p(len(rivals) - rivals.count(behaviour)),
                "disagreement with rivals": fmean([1 - agreement(behaviour, rival) for rival in rivals] or [0]),
                "variety": math.log(variety(behaviour)),
                "share of the commonest answer": max(map(answers.count, answers), default=1) / max(1, len(answers)),
            }
        )
    return signs


def agreement(first: Behaviour, second: Behaviour) -> float:
    return sum(one is not None and one == other for one, other in zip(first, second, strict=True)) / max(1, len(first))


def variety(behaviour: Behaviour) -> int:
    return max(1, len(set(behaviour) - {None}))


@functools.cache
def _shipped() -> dict[str, dict[str, float]]:
    """Return the weights that benchmarks/search_weights.py and benchmarks/program_chance.py fit."""
    weights: dict[str, dict[str, float]] = json.loads(SHIPPED_WEIGHTS.read_text())
    return weights


def chance_from(signs: Signs, kind: Literal["program", "patch"]) -> float:
    """Patches have weights of their own, since they are chosen for fitting the examples."""
    return chance_under(_shipped()[kind], signs)


def chance_under(weights: dict[str, float], signs: Signs) -> float:
    log_odds = weights["intercept"] + sum(weights[name] * value for name, value in signs.items())
    return 1 / (1 + math.exp(-log_odds))
