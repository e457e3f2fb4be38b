"""Turning a run's options into its settings: names become models and parts, and what was left open is decided."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from upsolve.cache import digest
from upsolve.config import Config, JudgeSettings
from upsolve.critic.ensemble import EnsembleSettings
from upsolve.errors import InputError
from upsolve.models.catalog import resolve_critic, resolve_model
from upsolve.models.model import ModelSpec
from upsolve.models.prompts.sets import prompt_set_named
from upsolve.models.prompts.versions import roles_of_critic, versions_of
from upsolve.options import NO_CRITIC, NO_MODEL, LoopOptions, RunOptions, declarations
from upsolve.problems.languages import language_called
from upsolve.registry import AIDS, CRITICS, STRATEGIES, Registry
from upsolve.runs.projects.catalog import PROJECT_STRATEGIES
from upsolve.runs.versions import version_of
from upsolve.strategies.catalog import offered_strategy
from upsolve.strategies.diagnose import DIAGNOSE
from upsolve.strategies.fix import FIX
from upsolve.strategies.recorded import IMPORT
from upsolve.strategies.strategy import Strategy
from upsolve.trace.settings import RunSettings

RESAMPLES_WITHIN_A_BUDGET = 20
# Users do not choose these: each needs what only its command gives it, such as a program to start from.
_FOR_COMMANDS: dict[str, Strategy[Any]] = {"diagnose": DIAGNOSE, "import": IMPORT, "fix": FIX, **PROJECT_STRATEGIES}


def strategy_named(name: str) -> Strategy[Any]:
    return _FOR_COMMANDS.get(name) or offered_strategy(name)


def settings_for(options: RunOptions, source: str, config: Config, from_given: bool = False) -> RunSettings:
    """`from_given` says that the first attempts exist, so that the run may do without a generator."""
    strategy = strategy_named(options.strategy)
    generator = None
    patches_only = bool(strategy.roles) and options.generator == NO_MODEL
    if patches_only and not strategy.can_do_with_patches:
        raise InputError(f"the strategy {options.strategy} needs a model; name one with --generator")
    if patches_only and not from_given:
        raise InputError("with --generator none there is no first attempt; give programs to `solve` with --samples")
    if strategy.roles and not patches_only:
        generator = _with_effort(resolve_model(options.generator, config, options.temperature), options)
    settings = RunSettings(
        source,
        generator,
        rounds=_rounds(options, strategy),
        resamples=strategy.resamples,
        patches_only=patches_only,
        judge_version=_judge_version(options.language, config),
        ensemble=EnsembleSettings(options.policy, options.explore, options.cascade_threshold, options.critic_deadline),
        **{name: getattr(options, name) for name in declarations(LoopOptions)},
    )
    if not strategy.asks_critics:
        return settings
    if patches_only:
        check_patchers(options.critics)
    return with_critics(settings, options.critics, config, options.allow_same_family)


def _with_effort(generator: ModelSpec, options: RunOptions) -> ModelSpec:
    if options.reasoning_effort is None:
        return generator
    if generator.embedded:
        raise InputError(f"the embedded model {generator.name} does not reason, so leave out --reasoning-effort")
    return replace(generator, alias=replace(generator.alias, reasoning_effort=options.reasoning_effort))


def check_patchers(critics: Sequence[str]) -> None:
    """With no generator, some critic must be able to give a patch, and no model is to be paid for advice."""
    models = [name for name in critics if name not in CRITICS and name != NO_CRITIC]
    if models:
        raise InputError(f"with --generator none, nothing can act on the advice of {models[0]}; leave that critic out")
    if set(critics) <= {"evidence", NO_CRITIC}:
        raise InputError(
            "with --generator none, only a patch can repair; pass --critic search, or name a model with --generator"
        )


def _judge_version(language: str, config: Config) -> str:
    name = language_called(language, config.languages) or language_called(language)
    declared = next((one for key, one in config.languages.items() if name in (key, language_called(key))), None)
    packages = config.judge.python_packages
    if declared is None and packages == JudgeSettings.python_packages:
        return ""
    return digest(repr(declared), *sorted(packages))[:12]


def _rounds(options: RunOptions, strategy: Strategy[Any]) -> int:
    if strategy.rounds == 0:
        return 0
    if options.rounds is not None:
        return options.rounds
    if (strategy.resamples or strategy.fills_a_budget) and options.has_a_budget:
        return RESAMPLES_WITHIN_A_BUDGET
    return strategy.rounds


def with_critics(settings: RunSettings, names: Sequence[str], config: Config, allow_same_family: bool) -> RunSettings:
    if NO_CRITIC in names and len(set(names)) > 1:
        raise InputError(f"the critic {NO_CRITIC!r} means no critic at all, so it cannot be joined with others")
    critics = [name for name in dict.fromkeys(names) if name != NO_CRITIC]
    functions = [name for name in critics if name in CRITICS]
    models = list(dict.fromkeys(resolve_critic(name, config) for name in critics if name not in functions))
    working = [model.label for model in models if model.works_first]
    if working and settings.strategy in PROJECT_STRATEGIES:
        raise InputError(f"the critic {working[0]} works first, which a project's critic cannot do")
    models.sort(key=_price)  # the cascade asks in this order
    settings = replace(settings, model_critics=tuple(models), function_critics=tuple(functions))
    if not allow_same_family:
        check_families(settings)
    return settings


def _price(model: ModelSpec) -> float:
    if model.alias.output_price is None:
        return math.inf
    return model.alias.output_price


def check_families(settings: RunSettings) -> None:
    for model in settings.model_critics:
        if settings.generator and model.family == settings.generator.family:
            raise InputError(
                f"the critic {model.name} and the generator {settings.generator.name} are both of the {model.family} "
                "family and would share blind spots; choose another critic, or pass --allow-same-family"
            )


def with_versions(settings: RunSettings) -> RunSettings:
    """Record the versions of its prompts, and of the critics, strategy and aids that are the user's code."""
    roles = list(strategy_named(settings.strategy).roles)
    own_strategy = {}
    if settings.strategy in STRATEGIES:
        own_strategy = _versions_of([settings.strategy], STRATEGIES)
    elif settings.strategy not in _FOR_COMMANDS:
        own_strategy = _versions_of(settings.strategy.split("+"), AIDS)
    roles += [role for critic in settings.model_critics for role in roles_of_critic(critic)]
    prompts = versions_of(prompt_set_named(settings.prompt_set), roles)
    own_critics = _versions_of(settings.function_critics, CRITICS)
    return replace(settings, prompt_versions=prompts, critic_versions=own_critics, strategy_versions=own_strategy)


def _versions_of(names: Sequence[str], registry: Registry) -> dict[str, str]:
    return {name: version for name in names if (version := version_of(name, registry))}
