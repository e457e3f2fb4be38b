"""The arguments of the `project` commands."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from upsolve.options import EVIDENCE_ALONE, MOST_ROUNDS, About, RunOptions
from upsolve.runs.arguments import base

if TYPE_CHECKING:
    from upsolve.runs.progress import Watcher

TimeLimit = Annotated[float, About("Allow this much CPU time for each build or test run.", "SECONDS", low=1, high=3600)]


@dataclass(frozen=True)
class BuildArguments(base.Traced):
    spec: Annotated[str | Path, About("Name the specification.", "SPEC.md")]
    _: KW_ONLY
    out: Annotated[str | Path, About("Write the project to this new or empty folder.", "DIR")]
    language: Annotated[str, About("Write it in python or java.", "NAME")] = "python"
    modes: Annotated[
        Sequence[str],
        About("Choose judged, standalone, sequential or reflexive. May be repeated.", "MODE", flag="--mode"),
    ] = ("judged",)
    tests: Annotated[str | Path | None, About("The project must pass your tests in this folder.", "DIR")] = None
    repeat: Annotated[int, About("Build N times in each mode, with successive seeds.", "N", low=1, high=100)] = 1
    rounds: Annotated[int, About("In judged mode, try at most N repairs after each task.", "N")] = 3
    cycles: Annotated[int, About("In reflexive mode, assess the project at most N times.", "N", low=0, high=10)] = 10
    time_limit: TimeLimit = 60
    generator: base.Generator = RunOptions.generator
    critics: base.Critics = EVIDENCE_ALONE
    seed: base.Seed = RunOptions.seed
    allow_same_family: base.AllowSameFamily = False
    max_cost: base.MaxCost = None


@dataclass(frozen=True)
class RepositoryArguments(base.Arguments):
    repo: Annotated[str | Path, About("Name the repository's folder. It is never changed.", "REPO")]
    _: KW_ONLY
    generator: base.Generator = RunOptions.generator
    max_cost: base.MaxCost = None
    db: Annotated[str | Path | None, About("Use this file as the trace. The default lies outside REPO.", "FILE")] = None
    sandbox: base.Sandbox = None
    on_progress: "Watcher | None" = None


@dataclass(frozen=True, kw_only=True)
class SpecArguments(RepositoryArguments):
    interface: Annotated[bool, About("Add the public signatures.")] = False


@dataclass(frozen=True, kw_only=True)
class PatchArguments(RepositoryArguments):
    test: Annotated[str, About("Give a shell command that fails now and should pass.", "COMMAND")]
    rounds: Annotated[int, About("Try at most N patches.", "N", low=1, high=MOST_ROUNDS)] = 5
    time_limit: TimeLimit = 300
    readable: Annotated[Sequence[str | Path], About("Let the command read this too. May be repeated.", "PATH")] = ()
    critics: base.Critics = EVIDENCE_ALONE
    seed: base.Seed = RunOptions.seed
    allow_same_family: base.AllowSameFamily = False


@dataclass(frozen=True)
class ScoreArguments(base.Traced):
    folders: Annotated[
        str | Path | Sequence[str | Path], About("Name the projects, or a folder of repeated builds.", "DIR...")
    ]
    _: KW_ONLY
    reference: Annotated[str | Path, About("Compare with this project.", "REPO")]
    language: Annotated[str | None, About("Score as python or java. The default is the reference's.", "NAME")] = None
    spec: Annotated[str | Path | None, About("Have a model judge coverage of this specification.", "FILE")] = None
    assessor: Annotated[str, About("Judge the coverage with this model.", "MODEL")] = RunOptions.generator
    jplag: Annotated[str | Path | None, About("Measure similarity with this JPlag, version 5 or later.", "JAR")] = None
    time_limit: TimeLimit = 120
    max_cost: base.MaxCost = None
