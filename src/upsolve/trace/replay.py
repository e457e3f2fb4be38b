"""A journal that asks no model and writes nothing: it reads replies back, and judges every attempt again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from upsolve.critic.ensemble import Answer
from upsolve.critic.policies import Choice
from upsolve.judge.verdict import TestResult, Verdict
from upsolve.models.model import ModelSpec, Reply, Request
from upsolve.problems.problem import Program
from upsolve.trace.journal import Attempt, SolveJournal, T
from upsolve.trace.signature import signature


class EndOfRecord(Exception):
    """The replay needs a step that the run never reached."""


@dataclass(frozen=True)
class Difference:
    problem: str
    round: int
    what: str
    recorded: str
    replayed: str
    run: int = 0


class ReplayJournal(SolveJournal):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.differences: list[Difference] = []
        self.replayed = 0

    def differ(self, round: int, what: str, recorded: str, replayed: str) -> None:
        if recorded != replayed:
            self.differences.append(Difference(self.solve.problem_id, round, what, recorded, replayed, self.run.id))

    def read_back(self, recorded: dict[str, Any], wanted: dict[str, Any]) -> Reply:
        # The hash covers the model, and a fork's earlier calls were made by another.
        fork = self.run.settings.fork
        is_inherited = fork is not None and wanted["round"] <= fork.round
        only_model_changed = self.run.settings.changes and recorded["request"] == wanted["request"]
        if not is_inherited and not only_model_changed:
            self.differ(wanted["round"], "prompt", recorded["request_hash"][:12], wanted["request_hash"][:12])
        return super().read_back(recorded, wanted)

    def call(self, model: ModelSpec, request: Request, row: dict[str, Any]) -> NoReturn:
        raise EndOfRecord

    def attempt(self, round: int, program: Program) -> Attempt:
        """Goes on from the recorded attempt, so that one difference does not hide those after it."""
        if round >= len(self.attempts):
            raise EndOfRecord
        recorded = self.attempts[round]
        self.differ(round, "code", recorded.program.source, program.source)
        self.differ(round, "verdict", _described(recorded.verdict), _described(self._judge(recorded.program)))
        self.replayed += 1
        return recorded

    def refute(self, round: int, failure: TestResult) -> Attempt:
        return self.attempts[round]

    def record_withheld(self, row: dict[str, Any]) -> NoReturn:
        raise EndOfRecord

    def note(self, round: int, kind: str, shape: type[T], measure: Callable[[], T]) -> None:
        return None

    def measure(self, round: int, kind: str, measure: Callable[[], Any]) -> NoReturn:
        raise EndOfRecord

    def recorded_answer(self, round: int, critic: str) -> Answer:
        answer = super().recorded_answer(round, critic)
        if answer is None:
            raise EndOfRecord
        return answer

    def record_choice(self, round: int, choice: Choice) -> None:
        return None


def _described(verdict: Verdict) -> str:
    error = signature(verdict) or verdict.status
    if verdict.status == "TLE":  # how many tests a slow program finishes depends on the machine's load
        return error
    return f"{error}, {verdict.passed} of {verdict.total} tests"
