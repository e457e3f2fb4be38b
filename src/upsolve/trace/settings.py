"""Everything that decides what a run does, stored with it so that it can go on or be replayed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic import TypeAdapter

from upsolve.calibration.recalibration import Calibration
from upsolve.critic.ensemble import EnsembleSettings
from upsolve.judge.probes.subjects import InputAndAnswer
from upsolve.judge.verdict import Status
from upsolve.models.model import ModelSpec
from upsolve.models.roles import Role
from upsolve.options import STRESS_CASES, LoopOptions
from upsolve.problems.problem import Program


@dataclass(frozen=True)
class Known:
    """What a person knows about the program that `fix` starts from, and the tools that they bring."""

    status: Status | None = None
    test: int | None = None
    failing: InputAndAnswer | None = None
    brute_force: Program | None = None
    input_generator: Program | None = None
    cases: int = STRESS_CASES
    # Inputs that earlier versions failed on. A repair is tried on them before a site sees it.
    counterexamples: tuple[InputAndAnswer, ...] = ()
    input_generator_name: str = "the input generator"


@dataclass(frozen=True)
class Fork:
    """The steps up to this round's attempt are copied from the run with this uid."""

    run: str
    round: int


@dataclass(frozen=True)
class RunSettings(LoopOptions):
    source: str
    generator: ModelSpec | None
    model_critics: tuple[ModelSpec, ...] = ()
    function_critics: tuple[str, ...] = ()
    rounds: int = 0
    # The strategy's trait, kept here since reports do without the strategy's code.
    resamples: bool = False
    # It has no generator, and its repairs are its critics' patches.
    patches_only: bool = False
    known: Known = Known()
    fork: Fork | None = None
    ensemble: EnsembleSettings = EnsembleSettings()
    calibration: Calibration = Calibration()
    prompt_versions: dict[Role, str] = field(default_factory=dict)
    # Problems of the source that could not be used, each with the reason.
    left_out: tuple[str, ...] = ()
    # What has changed in its models' limits and endpoints since the run was planned.
    changes: tuple[str, ...] = ()
    # What was read from statements in place of a checker, a line for each problem and grant.
    grants: tuple[str, ...] = ()
    # The version of each critic that is the user's own code.
    critic_versions: dict[str, str] = field(default_factory=dict)
    # The version of each strategy or aid that is the user's own code.
    strategy_versions: dict[str, str] = field(default_factory=dict)
    # A hash of what upsolve.toml changes about judging in the run's language; empty if it changes nothing.
    judge_version: str = ""
    # The compiler that prompts name for standard-input problems. It is empty where a site or a cluster judges.
    compiler: str = ""
    # The problems whose set holds only some of their site's tests.
    weakly_tested: tuple[str, ...] = ()
    # The file whose programs are its first attempts, and the hash of its bytes.
    samples: str | None = None
    samples_hash: str | None = None
    # It takes no reply from outside its own study.
    fresh: bool = False
    # The settings whose defaults have changed since the run was made. Its study is still found without naming them.
    earlier_defaults: tuple[str, ...] = ()

    @property
    def only_judges_samples(self) -> bool:
        """Whether the run is an import, or a bench on labelled programs."""
        return self.samples is not None and self.generator is None and not self.patches_only

    @property
    def models(self) -> list[ModelSpec]:
        if self.generator is None:
            return [*self.model_critics]
        return [self.generator, *self.model_critics]

    @property
    def critic_names(self) -> list[str]:
        """The cheapest critic comes first."""
        return [*self.function_critics, *(model.label for model in self.model_critics)]

    def has_the_same_critic(self, other: "RunSettings", name: str) -> bool:
        """Whether the critic is unedited between the two runs, if both have it."""
        if name in self.function_critics and name in other.function_critics:
            return self.critic_versions.get(name) == other.critic_versions.get(name)
        ours, theirs = ([model for model in run.model_critics if model.label == name] for run in (self, other))
        return all(
            one.is_like(other) and one.works_first == other.works_first
            for one, other in zip(ours, theirs, strict=False)
        )

    def with_models(self, changed: Callable[[ModelSpec], ModelSpec]) -> Self:
        generator = self.generator and changed(self.generator)
        return replace(self, generator=generator, model_critics=tuple(map(changed, self.model_critics)))

    def as_json(self) -> str:
        """Return the settings for the trace, without what may be a secret."""
        return SETTINGS_JSON.dump_json(self.with_models(lambda model: model.as_stored)).decode()


SETTINGS_JSON = TypeAdapter(RunSettings)
