"""What a set of problems holds."""

from dataclasses import dataclass

from upsolve.problems.problem import FunctionProblem
from upsolve.runs.sets import Problems, ProblemSet, load

__all__ = ["ProblemSet", "problems"]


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
