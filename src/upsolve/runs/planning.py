"""From what the user asked for to checked settings and stored problems, before anything is spent."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from upsolve.calibration.recalibration import calibrate
from upsolve.config import Config
from upsolve.critic import evidence
from upsolve.db.connection import Database
from upsolve.errors import InputError
from upsolve.judge.local.judge import LocalJudge, usable_cores
from upsolve.judge.vetting import without_wrong_examples
from upsolve.models.catalog import resolve_model
from upsolve.problems.problem import Problem
from upsolve.prompts.rendering import prompt_version
from upsolve.strategies import OFFERED
from upsolve.trace.outcomes import outcomes_for
from upsolve.trace.problem_store import store_problem
from upsolve.trace.runs import Task
from upsolve.trace.settings import NO_CRITIC, RunSettings

MOST_ROUNDS = 100

log = logging.getLogger(__name__)


def check_loop(strategy: str, rounds: int) -> None:
    if strategy not in OFFERED:
        raise InputError(f"unknown strategy {strategy!r}; use {', '.join(OFFERED)}")
    if not 0 <= rounds <= MOST_ROUNDS:
        raise InputError(f"rounds must be from 0 to {MOST_ROUNDS}, not {rounds}")


def with_critics(settings: RunSettings, names: Sequence[str], config: Config, allow_same_family: bool) -> RunSettings:
    if NO_CRITIC in names and len(set(names)) > 1:
        raise InputError(f"the critic {NO_CRITIC!r} means no critic at all, so it cannot be joined with others")
    models = [resolve_model(name, config) for name in dict.fromkeys(names) if name not in (evidence.NAME, NO_CRITIC)]
    for model in models:
        if settings.generator and model.family == settings.generator.family and not allow_same_family:
            raise InputError(
                f"the critic {model.name} and the generator {settings.generator.name} are both of the {model.family} "
                "family and would share blind spots; choose another critic, or pass --allow-same-family"
            )
    # The cascade asks in this order. An unknown price goes last.
    models.sort(key=lambda model: float("inf") if model.alias.output_price is None else model.alias.output_price)
    return replace(settings, model_critics=tuple(models), evidence_critic=evidence.NAME in names)


def with_calibration(settings: RunSettings, db: Database) -> RunSettings:
    """Fitted once and stored with the run, so that the run's own outcomes never change it."""
    if settings.generator is None:
        return settings
    outcomes = outcomes_for(db, settings.generator.label, settings.feedback, prompt_version())
    return replace(settings, calibration=calibrate([o for o in outcomes if o.critic in settings.critic_names]))


def prepared(problems: Sequence[Problem], language: str, judge: LocalJudge) -> list[Problem]:
    for problem in problems:
        judge.check(problem, language)
        if not problem.statement.strip():
            raise InputError(
                f"{problem.id} has no statement for a model to read; put a statement.md in its folder, "
                'or a "statement" field in its JSON'
            )
        for note in problem.notes:
            log.warning("%s: %s", problem.id, note)
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(lambda problem: without_wrong_examples(problem, judge), problems))


def stored(db: Database, problems: Sequence[Problem]) -> list[Task]:
    return [Task(store_problem(db, problem)) for problem in problems]
