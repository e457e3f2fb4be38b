"""Giving the failures of a run to each critic and to none, and letting a generator repair each once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from upsolve.config import Config
from upsolve.db.connection import Database
from upsolve.errors import InputError
from upsolve.models.catalog import resolve_model
from upsolve.models.model import ModelSpec
from upsolve.options import NO_CRITIC, NO_MODEL, RunOptions
from upsolve.problems.problem import Problem, ProjectProblem
from upsolve.runs.plan import Plan, PlannedRun, PlannedStudy
from upsolve.runs.preparing import with_room_for, with_room_for_critics
from upsolve.runs.projects.catalog import PROJECT_STRATEGIES
from upsolve.runs.resolving import check_patchers, with_critics
from upsolve.runs.studies.estimate import CostEstimate, estimate_cost, with_reuse
from upsolve.trace.outcomes import failures_of
from upsolve.trace.problem_store import load_problem
from upsolve.trace.runs import OWN_REPAIR, Run, find_run, latest_run_outside
from upsolve.trace.settings import Known, RunSettings


@dataclass(frozen=True)
class Comparison:
    """`run` defaults to the latest run that solved or imported, and `generator` to that run's own."""

    run: int | None
    generator: str | None
    limit: int | None
    fresh: bool
    own_repairs: bool
    # Only the critics and the cap are used. The rest is as in the run.
    options: RunOptions


def plan_comparison(wanted: Comparison, db: Database, config: Config) -> Plan:
    run = wanted.run
    if run is None:
        run = latest_run_outside(db, ("compare", "bench", "project"))
    source = find_run(db, run)
    generator = _generator(source, wanted.generator, config)
    failures = failures_of(db, source)[: wanted.limit]
    if not failures:
        raise InputError(f"run {source.id} holds no failed attempt to diagnose")
    one_repair = replace(
        source.settings,
        generator=generator,
        patches_only=generator is None,
        strategy="repair",
        resamples=False,
        rounds=1,
        token_budget=None,
        cost_budget=None,
        submission_budget=None,
        known=Known(),
        fork=None,
        samples=None,
    )
    problems = [load_problem(db, failures[0].problem_hash)]
    if wanted.generator:  # a model that is new to the run needs room for its kind of problem
        one_repair = with_room_for(one_repair, problems)
    if generator is None:
        check_patchers(wanted.options.critics)
        if "evidence" in wanted.options.critics:
            raise InputError("evidence gives no patch, so leave it out; `critics bench` scores it with no generator")
    # The control goes first: where a critic abstains, its prompt is the control's, and so is its repair.
    arms = {NO_CRITIC: with_critics(one_repair, [], config, allow_same_family=True)}
    advised = [
        with_critics(one_repair, [name], config, wanted.options.allow_same_family) for name in wanted.options.critics
    ]
    advised = [with_room_for_critics(settings, problems) for settings in advised]
    if wanted.own_repairs:
        arms |= _own_repairs(arms[NO_CRITIC], advised, problems)
    arms |= {settings.critic_names[0]: settings for settings in advised if settings.critic_names}
    if len(arms) < 2:
        raise InputError("name at least one critic with --critic")
    author = generator.label if generator else NO_MODEL
    runs = [PlannedRun(settings, failures, {"generator": author, "critics": name}) for name, settings in arms.items()]
    name = f"Critics on the failures of run {source.id}"
    study = PlannedStudy("compare", name, {"run": source.id}, fresh=wanted.fresh)
    return Plan(runs, wanted.options.max_cost, study)


def _own_repairs(
    control: RunSettings, advised: list[RunSettings], problems: Sequence[Problem | ProjectProblem]
) -> dict[str, RunSettings]:
    """Let each critic's model stand in for the generator, with no advice and without the critic's own prompts."""
    arms = {}
    for critic in (model for settings in advised for model in settings.model_critics):
        model = replace(critic, prompts=None, alias=replace(critic.alias, confidence="stated", works_first=False))
        arms[f"{model.label}{OWN_REPAIR}"] = with_room_for(replace(control, generator=model), problems)
    if not arms:
        raise InputError("--own-repairs needs a critic that is a model")
    return arms


def _generator(source: Run, named: str | None, config: Config) -> ModelSpec | None:
    if source.settings.strategy in PROJECT_STRATEGIES:
        raise InputError(f"run {source.id} is of a project; name a run of `upsolve solve` or `upsolve import`")
    if named == NO_MODEL:
        return None
    if named:
        return resolve_model(named, config)
    if source.settings.generator is None and not source.settings.patches_only:
        raise InputError(f"run {source.id} has no generator to act on diagnoses; pass --generator MODEL or none")
    return source.settings.generator


def estimate_of(plan: Plan, db: Database) -> CostEstimate:
    hashes = [task.problem_hash for task in plan.runs[0].stored_tasks]
    statements = {key: load_problem(db, key).statement for key in set(hashes)}
    runs = [run.settings for run in plan.runs]
    return with_reuse(estimate_cost(runs, [statements[key] for key in hashes], db, from_given=True), plan, db)
