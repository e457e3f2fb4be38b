"""Asking what another critic or generator would have done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from upsolve.config import Config
from upsolve.db.connection import Database
from upsolve.errors import InputError
from upsolve.models.catalog import resolve_model
from upsolve.options import RunOptions
from upsolve.problems.problem import ProjectProblem
from upsolve.problems.selection import Index
from upsolve.runs.plan import Plan, PlannedRun
from upsolve.runs.preparing import with_room_for, with_room_for_critics
from upsolve.runs.resolving import check_families, check_patchers, strategy_named, with_critics
from upsolve.runs.resources import Resources
from upsolve.runs.starting import start
from upsolve.trace.forking import copy_into_fork, failed_at
from upsolve.trace.problem_store import load_problem
from upsolve.trace.runs import Run, SolveRow, Task, solves_of
from upsolve.trace.settings import Fork, RunSettings
from upsolve.trace.summary import SolveSummary, summarise


@dataclass(frozen=True)
class ForkSummary:
    """`results` and `recorded` are in the same order. `differences` counts solves whose verdicts are not the same."""

    run: int
    forked_from: int
    from_round: int
    attempts: int
    differences: int
    errors: int
    results: list[SolveSummary]
    recorded: list[SolveSummary]


def fork_run(
    source: Run, from_round: int, ids: Sequence[str], changes: RunOptions, resources: Resources
) -> ForkSummary:
    """Where `changes` has no generator, critics or rounds, the fork keeps the source's."""
    db = resources.trace
    solves = _forkable(db, source, from_round, ids)
    settings = _changed(source, from_round, changes, resources.config)
    problems = [load_problem(db, solves[0].problem_hash)]
    if changes.generator:
        settings = with_room_for(settings, problems)
    else:
        settings = with_room_for_critics(settings, problems)
    plan = Plan(
        [PlannedRun(settings, [Task(solve.problem_hash, solve.given_code, None, solve.language) for solve in solves])],
        changes.max_cost,
        on_created=lambda run: copy_into_fork(db, solves, run, keep_advice=not changes.critics),
    )
    (forked,) = start(plan, resources)
    summary = summarise(db, forked)
    forked_ids = {solve.id for solve in solves}
    originals = zip(solves_of(db, source), summarise(db, source).results, strict=True)
    recorded = [result for solve, result in originals if solve.id in forked_ids]
    differences = sum(old.verdicts != new.verdicts for old, new in zip(recorded, summary.results, strict=True))
    return ForkSummary(
        forked.id, source.id, from_round, summary.attempts, differences, summary.errors, summary.results, recorded
    )


def _forkable(db: Database, source: Run, from_round: int, ids: Sequence[str]) -> list[SolveRow]:
    solves = failed_at(db, source, from_round)
    nothing_failed = f"run {source.id} has no failed attempt in round {from_round}"
    if ids:
        index = Index({solve.problem_id: solve.problem_id for solve in solves_of(db, source)})
        wanted = set(map(index.find, ids))
        solves = [solve for solve in solves if solve.problem_id in wanted]
        nothing_failed += " on those problems"
    if not solves:
        raise InputError(nothing_failed)
    for key in {solve.problem_hash for solve in solves}:
        problem = load_problem(db, key)
        if isinstance(problem, ProjectProblem) or getattr(problem, "site", None):
            raise InputError(f"{problem.id} is a project or is judged by a site, and such a solve cannot be forked")
    return solves


def _changed(source: Run, from_round: int, changes: RunOptions, config: Config) -> RunSettings:
    settings = source.settings
    strategy = strategy_named(settings.strategy)
    if not strategy.rounds:
        raise InputError(f"run {source.id} used the strategy {settings.strategy}, which makes no repairs")
    if changes.critics and not strategy.asks_critics:
        raise InputError(f"run {source.id} used the strategy {settings.strategy}, which asks no critic")
    rounds = changes.rounds or max(settings.rounds, from_round + 1)
    settings = replace(settings, rounds=rounds, fork=Fork(source.uid, from_round))
    if changes.generator:
        settings = replace(settings, generator=resolve_model(changes.generator, config), patches_only=False)
    if changes.critics and settings.patches_only:
        check_patchers(changes.critics)
    if changes.critics:
        return with_critics(settings, changes.critics, config, changes.allow_same_family)
    if changes.generator and not changes.allow_same_family:
        check_families(settings)
    return settings
