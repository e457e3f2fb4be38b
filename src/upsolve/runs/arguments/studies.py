"""The arguments of `experiment`, `critics compare` and `critics bench`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from upsolve.options import BINS, DEFAULT_DB, EVIDENCE_ALONE, About, Problems, RunOptions
from upsolve.runs.arguments import base

if TYPE_CHECKING:
    from upsolve.runs.studies.estimate import CostEstimate

Fresh = Annotated[bool, About("Start anew, and reuse no reply of an earlier study.")]


@dataclass(frozen=True, kw_only=True)
class _StudyArguments(base.Traced):
    """A study takes these, but its estimate does not."""

    bins: base.Bins = BINS
    max_cost: base.MaxCost = None
    workers: base.Workers = None


@dataclass(frozen=True)
class EstimateArguments(base.Arguments):
    file: Annotated[str | Path, About("Name the file that holds the design.", "FILE.toml")]
    _: KW_ONLY
    problems: Annotated[Problems | None, About("Use these problems in place of the file's.", "PROBLEMS")] = None
    pilot: Annotated[int | None, About("Run on only N of the problems, to measure the cost.", "N", low=1)] = None
    fresh: Fresh = False
    sandbox: base.Sandbox = None
    db: base.Db = DEFAULT_DB


@dataclass(frozen=True, kw_only=True)
class ExperimentArguments(_StudyArguments, EstimateArguments):
    on_estimate: "Callable[[CostEstimate], None] | None" = None


@dataclass(frozen=True)
class ComparisonEstimateArguments(base.Arguments):
    run: Annotated[
        int | None, About("Use this run's failures. The default is the latest solve or import.", "[RUN]")
    ] = None
    _: KW_ONLY
    critics: base.Critics
    generator: Annotated[str | None, About("Repair with this model in place of the run's own.", "MODEL")] = None
    limit: Annotated[int | None, About("Use only the first N failures.", "N", low=1)] = None
    own_repairs: Annotated[bool, About("Also let each critic's model write the repair itself, as a control.")] = False
    allow_same_family: base.AllowSameFamily = False
    fresh: Fresh = False
    load: base.Load = ()
    db: base.Db = DEFAULT_DB


@dataclass(frozen=True, kw_only=True)
class ComparisonArguments(_StudyArguments, ComparisonEstimateArguments):
    on_estimate: "Callable[[CostEstimate], None] | None" = None


@dataclass(frozen=True)
class BenchArguments(_StudyArguments):
    problems: base.NamedProblems = "humaneval"
    _: KW_ONLY
    labelled: Annotated[
        str | Path | None, About("Use these programs, whose faulty lines are known, in place of planted bugs.", "FILE")
    ] = None
    bugs: Annotated[int, About("Plant at most N bugs.", "N", low=1)] = 100
    critics: base.Critics = EVIDENCE_ALONE
    language: base.Language = RunOptions.language
    seed: base.Seed = RunOptions.seed
    feedback: base.Feedback = RunOptions.feedback
    sanitize: base.Sanitize = False
    fresh: Fresh = False
