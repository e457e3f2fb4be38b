"""The arguments of `fix` and `stress`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from upsolve.errors import InputError
from upsolve.options import EVIDENCE_ALONE, MOST_ROUNDS, MOST_STRESS_CASES, STRESS_CASES, About, Problems, RunOptions
from upsolve.runs.arguments import base

if TYPE_CHECKING:
    from upsolve.judge.probes.stress import Stress

File = str | Path | None


@dataclass(frozen=True, kw_only=True)
class _SearchArguments(base.Traced):
    brute: Annotated[File, About("Compare with this slow but correct solution, or a model writes one.", "FILE")] = None
    gen: Annotated[
        File, About("This program prints an input, given a seed and a size. Without it a model writes one.", "FILE")
    ] = None
    cases: Annotated[int, About("Try at most N random inputs.", "N", low=1, high=MOST_STRESS_CASES)] = STRESS_CASES
    language: base.SourceLanguage = None
    max_size: base.MaxSize = None
    generator: base.Generator = RunOptions.generator
    seed: base.Seed = RunOptions.seed
    max_cost: base.MaxCost = None
    on_found: "Callable[[Stress], None] | None" = None


@dataclass(frozen=True)
class FixArguments(_SearchArguments):
    problem: Annotated[Problems, About("Name a file, a folder, a URL, or a set together with --id.", "PROBLEM")]
    source: Annotated[str | Path, About("Name your program. It is never changed.", "SOURCE")]
    _: KW_ONLY
    verdict: Annotated[str | None, About('Say what the judge told you, such as "WA 14".', "TEXT")] = None
    failing_input: Annotated[File, About("Give an input that the program fails on.", "FILE")] = None
    expected: Annotated[File, About("Give the right answer to --failing-input.", "FILE")] = None
    hint: Annotated[bool, About("Stop at the diagnosis. This needs no model.")] = False
    submit: Annotated[bool, About("Send the repaired program to the problem's site.")] = False
    rounds: Annotated[int, About("Try at most N repairs.", "N", low=0, high=MOST_ROUNDS)] = 3
    critics: base.Critics = EVIDENCE_ALONE
    allow_same_family: base.AllowSameFamily = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hint and self.submit:
            raise InputError("--hint submits nothing, so leave out --submit")
        if self.expected and not self.failing_input:
            raise InputError("--expected needs --failing-input")


@dataclass(frozen=True)
class StressArguments(_SearchArguments):
    # The command takes these two in another order, so it declares them itself.
    source: str | Path
    _: KW_ONLY
    problem: Problems | None = None
    out: Annotated[File, About("Write the failing input to this file.", "FILE")] = None

    def as_fix(self) -> FixArguments:
        """A stress test is the first half of a fix, and uses its code."""
        shared = {field.name: getattr(self, field.name) for field in fields(_SearchArguments)}
        return FixArguments(self.problem or "", self.source, **shared)
