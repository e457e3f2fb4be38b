"""Naming a set of problems."""

import datetime
import math
from dataclasses import dataclass
from pathlib import Path

from upsolve.config import load_config
from upsolve.errors import InputError
from upsolve.problems.loading import read_problems
from upsolve.problems.problem import FunctionProblem, Problem
from upsolve.problems.selection import Selection, override, select


@dataclass(frozen=True)
class ProblemSet(Selection):
    """A set's name, a file or a folder, with filters and with overrides for judging."""

    source: str | Path
    time_limit: float | None = None
    memory_limit: int | None = None
    checker: str | None = None

    def __post_init__(self) -> None:
        for name, most in (("limit", math.inf), ("time_limit", 3600), ("memory_limit", 1 << 20)):
            if (value := getattr(self, name)) is not None and not 0 < value <= most:
                raise InputError(
                    f"{name.replace('_', ' ')} must be above 0{f' and at most {most}' * (most < math.inf)}, not {value}"
                )
        for date in filter(None, (self.released_from, self.released_to)):
            try:
                if datetime.date.fromisoformat(date).isoformat() != date:
                    raise ValueError
            except ValueError:
                raise InputError(f"{date!r} is not a date of the form 2025-01-31") from None


Problems = str | Path | ProblemSet


@dataclass(frozen=True)
class ProblemInfo:
    id: str
    title: str
    kind: str
    visible_tests: int
    hidden_tests: int
    plus_tests: int
    time_limit: float
    memory_limit: int
    rating: int | None
    tags: tuple[str, ...]
    released: str | None
    notes: tuple[str, ...]
    statement: str


def problems(problems: Problems) -> list[ProblemInfo]:
    """What a set holds. Hidden tests and reference solutions are only counted."""
    return [
        ProblemInfo(
            id=problem.id,
            title=problem.title,
            kind="function"
            if isinstance(problem, FunctionProblem)
            else "interactive"
            if problem.interactive
            else "stdin",
            visible_tests=sum(test.count for test in problem.tests if test.visible),
            hidden_tests=sum(test.count for test in problem.tests if not test.visible and not test.plus),
            plus_tests=sum(test.count for test in problem.tests if test.plus),
            time_limit=problem.limits.seconds,
            memory_limit=problem.limits.memory_mb,
            rating=problem.rating,
            tags=problem.tags,
            released=problem.released,
            notes=problem.notes,
            statement=problem.statement,
        )
        for problem in load(problems)
    ]


def as_set(problems: Problems) -> ProblemSet:
    return problems if isinstance(problems, ProblemSet) else ProblemSet(problems)


def load(problems: Problems) -> list[Problem]:
    wanted = as_set(problems)
    chosen = select(read_problems(wanted.source, load_config().data_folder), wanted)
    return [override(problem, wanted.time_limit, wanted.memory_limit, wanted.checker) for problem in chosen]
