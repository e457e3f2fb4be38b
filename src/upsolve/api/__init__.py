"""Upsolve from Python. These names are the public interface; every other module may change.

Each function does what the command of the same name does, and raises UpsolveError with the same message.
"""

import importlib
from typing import TYPE_CHECKING, Any

from upsolve.errors import InputError, UpsolveError

if TYPE_CHECKING:
    from upsolve.api.health import doctor
    from upsolve.api.inspection import report, show
    from upsolve.api.judging import judge
    from upsolve.api.sets import ProblemSet, problems
    from upsolve.api.solving import replay, resume, solve
    from upsolve.api.studies import bench_critics, compare_critics, estimate, experiment

__all__ = [
    "InputError",
    "ProblemSet",
    "UpsolveError",
    "bench_critics",
    "compare_critics",
    "doctor",
    "estimate",
    "experiment",
    "judge",
    "problems",
    "replay",
    "report",
    "resume",
    "show",
    "solve",
]
# Imported on first use, so that judging does not wait for the libraries that solving needs.
_HOMES = {
    "health": ("doctor",),
    "inspection": ("report", "show"),
    "judging": ("judge",),
    "sets": ("ProblemSet", "problems"),
    "solving": ("replay", "resume", "solve"),
    "studies": ("bench_critics", "compare_critics", "estimate", "experiment"),
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
