"""Working through the unfinished solves of some runs. A new run and a resumed one are no different."""

import queue
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from upsolve.config import Config
from upsolve.critic.policies import Choice
from upsolve.db.connection import Database
from upsolve.errors import JudgeError, ProviderError
from upsolve.judge.local.judge import LocalJudge
from upsolve.models.budget import Budget
from upsolve.models.gateway import Gateway
from upsolve.models.model import NoReply
from upsolve.problems.problem import has_only_samples
from upsolve.runs.assembly import play
from upsolve.trace.journal import Attempt, SolveJournal
from upsolve.trace.problem_store import load_problem
from upsolve.trace.runs import Run, SolveOutcome, SolveRow, claimed, end_solve, solves_of, spent_on
from upsolve.trace.settings import RunSettings

DEFAULT_WORKERS = 4
# After this many solves in a row lost to a provider, the rest would be lost too.
_OUTAGES_BEFORE_STOPPING = 3


@dataclass(frozen=True)
class Progress:
    run: int
    problem: str
    position: int
    problems: int
    text: str


Watcher = Callable[[Progress], None]


def check_models(settings: Sequence[RunSettings], max_cost: float | None) -> None:
    gateway = Gateway(Budget(max_cost))
    for model in {model for one in settings for model in one.models}:
        gateway.check(model)


def work(db: Database, runs: Sequence[Run], config: Config, workers: int | None, watch: Watcher | None) -> None:
    """The runs share one spending cap, and go in order so that later ones can share earlier ones' calls."""
    unfinished = [run for run in runs if not all(solve.finished for solve in solves_of(db, run))]
    if not unfinished:
        return
    check_models([run.settings for run in unfinished], runs[0].max_cost)
    with claimed(db, runs[0]), LocalJudge(config, sanitize=runs[0].settings.sanitize) as judge:
        gateway = Gateway(Budget(runs[0].max_cost, spent_on(db, runs)))
        try:
            for run in unfinished:
                # The embedded model already uses every core, and one call at a time keeps its prompt cache warm.
                default = 1 if any(model.embedded for model in run.settings.models) else DEFAULT_WORKERS
                _Shift(db, run, gateway, judge, watch or (lambda progress: None)).work(workers or default)
        finally:
            gateway.close()


class _Shift:
    def __init__(self, db: Database, run: Run, gateway: Gateway, judge: LocalJudge, watch: Watcher) -> None:
        self.db, self.run, self.gateway, self.judge, self.watch = db, run, gateway, judge, watch
        self.solves = solves_of(db, run)
        self.waiting: queue.SimpleQueue[tuple[int, SolveRow]] = queue.SimpleQueue()
        self.stopped_by: BaseException | None = None
        self.outages = 0

    def work(self, workers: int) -> None:
        for position, solve in enumerate(self.solves, start=1):
            if not solve.finished:
                self.waiting.put((position, solve))
        # Daemon threads: after Ctrl-C nobody should have to wait for a slow provider.
        threads = [threading.Thread(target=self.drain, daemon=True) for _ in range(min(workers, len(self.solves)))]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except BaseException as interruption:
            self.stopped_by = interruption
        if self.stopped_by:
            raise self.stopped_by

    def drain(self) -> None:
        try:
            while self.stopped_by is None:
                self.solve(*self.waiting.get_nowait())
        except queue.Empty:
            return
        except BaseException as error:
            self.stopped_by = self.stopped_by or error

    def solve(self, position: int, solve: SolveRow) -> None:
        def tell(text: str) -> None:
            self.watch(Progress(self.run.id, solve.problem_id, position, len(self.solves), text))

        def announce(step: Attempt | Choice) -> None:
            if self.stopped_by:  # everything so far is recorded, so this is a good place to stop
                raise self.stopped_by
            tell(_described(step))

        problem, seed = load_problem(self.db, solve.problem_hash), self.run.settings.seed
        journal = SolveJournal(
            self.db,
            self.run,
            solve,
            self.gateway.complete,
            lambda program: self.judge.judge(problem, program, seed),
            self.judge.sandbox,
        )
        try:
            play(problem, journal, self.judge.languages, announce)
        except (JudgeError, ProviderError) as error:
            if self.stopped_by:
                return
            end_solve(self.db, solve, "error", f"{'judge' if isinstance(error, JudgeError) else 'provider'}: {error}")
            tell(f"not counted: {error}")
            self.outages += isinstance(error, NoReply)
            if self.outages >= _OUTAGES_BEFORE_STOPPING:
                raise ProviderError(
                    f"{error}\nStopped after {self.outages} such failures in a row; `upsolve resume` goes on."
                ) from None
            return
        self.outages = 0
        outcome: SolveOutcome = "unsolved"
        if journal.attempts[-1].verdict.status == "AC":
            outcome = "unverified" if has_only_samples(problem) else "solved"
        end_solve(self.db, solve, outcome)


def _described(step: Attempt | Choice) -> str:
    if isinstance(step, Choice):
        said = (f"{o.critic} ({o.calibrated:.2f}): {o.diagnosis.hypothesis}" for o in step.followed)
        return f"  {' | '.join(said) or step.reason}"
    failure = step.verdict.failure
    where = f" on {'plus ' * failure.plus}test {failure.number}" if failure and failure.number else ""
    return f"round {step.round}: {step.verdict.status}{where}{f' ({step.repeat} repeat)' if step.repeat else ''}"
