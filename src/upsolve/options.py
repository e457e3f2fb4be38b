"""Every option of a run and of a set of problems, each declared once with its type, default, bounds and help.

The commands' arguments in `runs/arguments`, the queue and experiment files derive their options from these classes.
`--help` reads this module, so it imports nothing heavy.
"""

import dataclasses
import datetime
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from upsolve.config import Config, SandboxChoice, load_config
from upsolve.errors import InputError
from upsolve.registry import (
    CRITICS,
    FORMATS,
    PROMPT_SETS,
    STRATEGIES,
    Registry,
    allow_files_in,
    names_for,
    without_folders,
)

DEFAULT_DB = "upsolve.db"
# Competitive Companion sends to this port without being set up.
DAEMON_PORT = 10043
# The viewer tries this port first, so that bookmarks keep working.
VIEWER_PORT = 10044
# The default where `search` cannot help or has not been shown to, and in experiments, where its patches would be taken
# for the generator's repairs.
EVIDENCE_ALONE = ("evidence",)
STRESS_CASES = 5000
MOST_STRESS_CASES = 10**8
BINS = 10
MOST_BINS = 100
MOST_WORKERS = 1024


def configured(sandbox: SandboxChoice | None, workers: int | None = None) -> Config:
    check_range("workers", workers, 1, MOST_WORKERS)
    config = load_config()
    if sandbox is None:
        return config
    check_choice("sandbox", sandbox, SandboxChoice)
    return replace(config, judge=replace(config.judge, sandbox=sandbox))


def check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(f"unknown {name} {value!r}; use {', '.join(get_args(choices))}")


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is None or (low <= value <= high and math.isfinite(value)):
        return
    if high == math.inf:
        raise InputError(f"{name} must be at least {low}, not {value}")
    raise InputError(f"{name} must be from {low} to {high}, not {value}")


@dataclass(frozen=True)
class About:
    """An option's help text and bounds, which go in its `Annotated` type."""

    help: str
    metavar: str | None = None
    low: float | None = None
    high: float = math.inf
    # The flag is made from the field's name unless it is given here.
    flag: str | None = None
    # If the value names a part, this registry finds it. The part may be in the user's own file.
    parts: Registry | None = None


@dataclass(frozen=True)
class Declaration:
    name: str
    type: Any
    default: Any
    about: About

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) is tuple

    def check(self, value: Any) -> None:
        words = self.name.replace("_", " ")
        for choices in (self.type, *get_args(self.type)):
            if get_origin(choices) is Literal and not (value is None and choices is not self.type):
                check_choice(words, value, choices)
        if self.about.low is not None:
            check_range(words, value, self.about.low, self.about.high)


def declarations(options: Any) -> dict[str, Declaration]:
    """Return the fields of a dataclass that have an `About`, by name."""
    found = {}
    for field in dataclasses.fields(options):
        if get_origin(field.type) is Annotated:
            value_type, about = get_args(field.type)
            found[field.name] = Declaration(field.name, value_type, field.default, about)
    return found


FeedbackMode = Literal["judge", "visible", "full"]
Policy = Literal["trusted", "merge", "cascade"]
LOCAL_JUDGE = "local"
NO_CRITIC = "none"
NO_MODEL = "none"
MOST_ROUNDS = 100


@dataclass(frozen=True, kw_only=True)
class LoopOptions:
    """These options are stored with a run as given, so the loop finds each one in `solve.settings`."""

    strategy: Annotated[str, About("Choose a strategy; see docs/strategies.md.", "NAME", parts=STRATEGIES)] = "repair"
    stateless: Annotated[bool, About("Show models only the latest attempt, not all of them.")] = False
    feedback: Annotated[FeedbackMode, About("Choose what the loop learns about hidden tests.")] = "judge"
    language: Annotated[str, About("Solve standard-input problems in this language.", "NAME")] = "python"
    seed: Annotated[int, About("Seed the sampling, and the tests that have random inputs.", "N")] = 0
    token_budget: Annotated[int | None, About("Begin no round once a solve has used N tokens.", "N", low=1)] = None
    cost_budget: Annotated[
        float | None, About("Begin no round once a solve has cost this much.", "DOLLARS", low=1e-6)
    ] = None
    submission_budget: Annotated[int | None, About("End a solve after N submissions.", "N", low=1)] = None
    prompt_set: Annotated[
        str, About("Choose compact, or classic, which repairs in one growing conversation.", "NAME", parts=PROMPT_SETS)
    ] = "compact"
    reasks: Annotated[
        int, About("Ask again up to N times when a repair is a program already judged.", "N", low=0, high=20)
    ] = 3
    sanitize: Annotated[bool, About("Run failing C and C++ again under ASan and UBSan.")] = False
    max_size: Annotated[
        int | None, About("Give the largest input size that the problem allows.", "N", low=1, high=10**18)
    ] = None

    @property
    def has_a_budget(self) -> bool:
        return bool(self.token_budget or self.cost_budget or self.submission_budget)


@dataclass(frozen=True, kw_only=True)
class RunOptions(LoopOptions):
    """These options are resolved first, such as a name into a model; see `runs/resolving.py`."""

    generator: Annotated[str, About("Use `local`, `local-small`, a litellm name, an alias or none.", "MODEL")] = "local"
    critics: Annotated[
        tuple[str, ...],
        About(
            "Ask a model, evidence, search, none or FILE.py:NAME. May be repeated.",
            "MODEL",
            flag="--critic",
            parts=CRITICS,
        ),
    ] = ("evidence", "search")
    rounds: Annotated[
        int | None,
        About("Try at most N repairs. The default is 3, or the strategy's own.", "N", low=0, high=MOST_ROUNDS),
    ] = None
    judge: Annotated[str, About("Submit programs that pass the samples to this site.", "local|SITE")] = LOCAL_JUDGE
    temperature: Annotated[float | None, About("Set the generator's temperature.", "T", low=0, high=2)] = None
    reasoning_effort: Annotated[
        Literal["none", "minimal", "low", "medium", "high", "xhigh"] | None,
        About("Set how long the generator reasons."),
    ] = None
    policy: Annotated[Policy, About("Set how the loop chooses among critics.")] = "trusted"
    explore: Annotated[float, About("Follow a random critic with this probability.", "P", low=0, high=1)] = 0.1
    cascade_threshold: Annotated[float, About("Ask the next critic below this confidence.", "P", low=0, high=1)] = 0.5
    critic_deadline: Annotated[float, About("Give up on a slower critic.", "SECONDS", low=0.1, high=86400)] = 900
    allow_same_family: Annotated[bool, About("Allow a critic of the generator's family.")] = False
    max_cost: Annotated[float | None, About("Stop before spending more than this in all.", "DOLLARS", low=0)] = None

    def __post_init__(self) -> None:
        for name, declared in OPTIONS.items():
            declared.check(getattr(self, name))

    @property
    def site(self) -> str | None:
        if self.judge == LOCAL_JUDGE:
            return None
        return self.judge


OPTIONS = declarations(RunOptions)


@dataclass(frozen=True, kw_only=True)
class Selection:
    limit: Annotated[int | None, About("Take only the first N problems.", "N", low=1)] = None
    ids: Annotated[tuple[str, ...], About("Take only this problem. May be repeated.", "ID", flag="--id")] = ()
    tags: Annotated[tuple[str, ...], About("Take only this tag. May be repeated.", "TAG", flag="--tag")] = ()
    any_tags: Annotated[
        tuple[str, ...], About("Take problems with any one of these tags. May be repeated.", "TAG", flag="--any-tag")
    ] = ()
    exclude_tags: Annotated[
        tuple[str, ...], About("Leave out this tag. May be repeated.", "TAG", flag="--exclude-tag")
    ] = ()
    min_rating: Annotated[int | None, About("Take only problems rated at least this.", "N")] = None
    max_rating: Annotated[int | None, About("Take only problems rated at most this.", "N")] = None
    released_from: Annotated[str | None, About("Take only problems released on or after this day.", "DATE")] = None
    released_to: Annotated[str | None, About("Take only problems released on or before this day.", "DATE")] = None
    max_time_limit: Annotated[float | None, About("Take only problems with at most this limit.", "SECONDS")] = None
    sample: Annotated[int | None, About("Draw N of the problems that pass the filters.", "N", low=1)] = None
    sample_seed: Annotated[int, About("Seed that draw. --seed does not change it.", "N")] = 0
    stratify: Annotated[Literal["rating", "tag"] | None, About("Draw equally from each rating or each tag.")] = None


@dataclass(frozen=True)
class ProblemSet(Selection):
    """A set's name, a file, a folder, a URL or a list of them, with filters and with overrides for judging."""

    source: str | Path
    time_limit: Annotated[
        float | None,
        About("Allow this much CPU time per test, whatever the problem says.", "SECONDS", low=0, high=3600),
    ] = None
    memory_limit: Annotated[int | None, About("Override the memory limit.", "MB", low=1, high=1 << 20)] = None
    checker: Annotated[
        str | None,
        About("Use tokens, ignore-case, exact, float[:TOLERANCE], testlib:FILE or kattis:FILE.", "NAME"),
    ] = None
    format: Annotated[str | None, About("Read the problems as this format only.", "NAME", parts=FORMATS)] = None
    answers: Annotated[
        Literal["one", "several"] | None, About("Say how many outputs are right, whatever the statement says.")
    ] = None
    validator: Annotated[str | None, About("Stress-test only with inputs that this program accepts.", "FILE")] = None
    input_file: Annotated[str | None, About("Programs read this file in place of standard input.", "NAME")] = None
    output_file: Annotated[str | None, About("Programs write this file in place of standard output.", "NAME")] = None

    def __post_init__(self) -> None:
        for name, declared in SET_OPTIONS.items():
            declared.check(getattr(self, name))
        if self.stratify and not self.sample:
            raise InputError("--stratify needs --sample")
        if self.time_limit == 0:
            raise InputError("time limit must be above 0")
        for date in (self.released_from, self.released_to):
            if date and not _is_a_day(date):
                raise InputError(f"{date!r} is not a date of the form 2025-01-31")


SET_OPTIONS = declarations(ProblemSet)
Problems = str | Path | ProblemSet


def as_set(problems: Problems) -> ProblemSet:
    if isinstance(problems, ProblemSet):
        return problems
    return ProblemSet(problems)


def _is_a_day(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


Given = TypeVar("Given", RunOptions, ProblemSet)


@dataclass(frozen=True)
class RunRequest(RunOptions):
    problems: ProblemSet


def user_options(**given: Any) -> RunOptions:
    """Check options and allow the files that they name to be run. Never call this with options from a trace."""
    critics = given.get("critics", RunOptions.critics)
    if isinstance(critics, str) or not isinstance(critics, Iterable):
        critics = [critics]
    given["critics"] = names_for(critics)
    (options,) = with_files_allowed([RunOptions(**given)])
    return options


def user_problems(problems: Problems) -> ProblemSet:
    """Allow the file that the set names as its format to be run. Never call this with a set from a trace."""
    (wanted,) = with_files_allowed([as_set(problems)])
    return wanted


def with_files_allowed(given: list[Given], folder: Path = Path()) -> list[Given]:
    allow_files_in([name for options in given for name in _parts_named_in(options)], folder)
    return [_as_recorded(options) for options in given]


def _parts_named_in(options: RunOptions | ProblemSet) -> Iterable[str]:
    for name, declared in declarations(type(options)).items():
        value = getattr(options, name)
        if declared.about.parts and declared.is_list:
            yield from value
        elif declared.about.parts and value:
            yield value


def _as_recorded(options: Given) -> Given:
    changes: dict[str, Any] = {}
    for name, declared in declarations(type(options)).items():
        value = getattr(options, name)
        if declared.about.parts and declared.is_list:
            changes[name] = tuple(map(without_folders, value))
        elif declared.about.parts and value:
            changes[name] = without_folders(value)
    return replace(options, **changes)
