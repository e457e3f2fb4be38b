"""Playing a recorded run again from the trace alone."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from upsolve.config import Config
from upsolve.db.connection import Database
from upsolve.judge.local.judge import LocalJudge, usable_cores
from upsolve.runs.assembly import play
from upsolve.trace.problem_store import load_problem
from upsolve.trace.replay import Difference, EndOfRecord, ReplayJournal
from upsolve.trace.runs import Run, SolveRow, solves_of


@dataclass(frozen=True)
class Replay:
    run: int
    attempts: int
    differences: int
    details: list[Difference]


def replay_run(db: Database, run: Run, config: Config, workers: int | None) -> Replay:
    workers = workers or usable_cores()
    with (
        ThreadPoolExecutor(workers) as pool,
        LocalJudge(config, workers=workers, sanitize=run.settings.sanitize) as judge,
    ):

        def replay_solve(solve: SolveRow) -> tuple[int, list[Difference]]:
            problem = load_problem(db, solve.problem_hash)
            journal = ReplayJournal(
                db, run, solve, None, lambda program: judge.judge(problem, program, run.settings.seed), judge.sandbox
            )
            if journal.attempts:
                with contextlib.suppress(EndOfRecord):
                    play(problem, journal, judge.languages, lambda step: None)
            journal.differ(journal.replayed, "attempts", str(len(journal.attempts)), str(journal.replayed))
            return journal.replayed, journal.differences

        results = list(pool.map(replay_solve, solves_of(db, run)))
    details = [difference for _, differences in results for difference in differences]
    return Replay(run.id, sum(attempts for attempts, _ in results), len(details), details)
