"""Starting, resuming and replaying runs."""

from collections.abc import Sequence
from pathlib import Path

from upsolve.api.arguments import DEFAULT_DB, check_choice, check_range, configured
from upsolve.api.sets import Problems, as_set, load
from upsolve.config import SandboxChoice
from upsolve.critic.ensemble import EnsembleSettings
from upsolve.critic.policies import Policy
from upsolve.db.connection import Database
from upsolve.judge.disclosure import FeedbackMode
from upsolve.judge.local.judge import LocalJudge
from upsolve.models.catalog import resolve_model
from upsolve.runs.planning import check_loop, prepared, stored, with_calibration, with_critics
from upsolve.runs.replaying import Replay, replay_run
from upsolve.runs.working import Watcher, check_models, work
from upsolve.trace.runs import create_run, find_run, runs_of, set_max_cost
from upsolve.trace.settings import RunSettings
from upsolve.trace.summary import RunSummary, summarise


def solve(
    problems: Problems,
    *,
    db: str | Path = DEFAULT_DB,
    generator: str = "local",
    critics: Sequence[str] = ("evidence",),
    rounds: int = 3,
    strategy: str = "repair",
    stateless: bool = False,
    feedback: FeedbackMode = "judge",
    language: str = "python",
    temperature: float | None = None,
    seed: int = 0,
    policy: Policy = "trusted",
    explore: float = 0.1,
    cascade_threshold: float = 0.5,
    critic_deadline: float = 900,
    allow_same_family: bool = False,
    sanitize: bool = False,
    max_cost: float | None = None,
    workers: int | None = None,
    sandbox: SandboxChoice | None = None,
    on_progress: Watcher | None = None,
) -> RunSummary:
    check_loop(strategy, rounds)
    check_choice("feedback mode", feedback, FeedbackMode)
    check_choice("policy", policy, Policy)
    check_range("temperature", temperature, 0, 2)
    check_range("explore", explore, 0, 1)
    check_range("cascade threshold", cascade_threshold, 0, 1)
    check_range("critic deadline", critic_deadline, 0.1, 86400)
    check_range("max cost", max_cost, 0)
    config = configured(sandbox, workers)
    chosen = load(problems)
    with LocalJudge(config) as judge:
        language = judge.languages.name_of(language)
        chosen = prepared(chosen, language, judge)
    settings = RunSettings(
        source=str(as_set(problems).source),
        generator=resolve_model(generator, config, temperature),
        rounds=rounds,
        strategy=strategy,
        stateless=stateless,
        feedback=feedback,
        language=language,
        seed=seed,
        sanitize=sanitize,
        ensemble=EnsembleSettings(policy, explore, cascade_threshold, critic_deadline),
    )
    settings = with_critics(settings, [critics] if isinstance(critics, str) else critics, config, allow_same_family)
    check_models([settings], max_cost)
    with Database(db, create=True) as trace:
        run = create_run(trace, with_calibration(settings, trace), stored(trace, chosen), judge.sandbox, max_cost)
        work(trace, [run], config, workers, on_progress)
        return summarise(trace, run)


def resume(
    run: int | None = None,
    *,
    db: str | Path = DEFAULT_DB,
    max_cost: float | None = None,
    workers: int | None = None,
    sandbox: SandboxChoice | None = None,
    on_progress: Watcher | None = None,
) -> RunSummary:
    """Finish a run, and the rest of its study if it is part of one. `max_cost` replaces the run's cap."""
    check_range("max cost", max_cost, 0)
    config = configured(sandbox, workers)
    with Database(db) as trace:
        found = find_run(trace, run)
        runs = runs_of(trace, found.study_id) if found.study_id else [found]
        if max_cost is not None:
            check_models([one.settings for one in runs], max_cost)
            runs = set_max_cost(trace, runs, max_cost)
        work(trace, runs, config, workers, on_progress)
        return summarise(trace, found)


def replay(
    run: int | None = None,
    *,
    db: str | Path = DEFAULT_DB,
    workers: int | None = None,
    sandbox: SandboxChoice | None = None,
) -> Replay:
    config = configured(sandbox, workers)
    with Database(db) as trace:
        return replay_run(trace, find_run(trace, run), config, workers)
