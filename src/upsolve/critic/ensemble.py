"""Several critics at once, recalibrated, with a deadline that a hanging one cannot hold up."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from upsolve.calibration.recalibration import Fit
from upsolve.critic.diagnosis import Abstention, Case, Critic, Diagnosis
from upsolve.critic.policies import Choice, Opinion, Policy, choose


@dataclass(frozen=True)
class EnsembleSettings:
    policy: Policy = "trusted"
    explore: float = 0.1
    threshold: float = 0.5
    deadline: float = 900.0


@dataclass(frozen=True)
class Answer:
    result: Diagnosis | Abstention
    calibrated: float | None
    seconds: float


class Minutes(Protocol):
    """Where answers are written down, and read back from when a run is resumed or replayed."""

    def recorded_answer(self, round: int, critic: str) -> Answer | None: ...

    def record_answer(self, round: int, critic: str, answer: Answer) -> None: ...


@dataclass(frozen=True)
class Ensemble:
    cheapest_first: Sequence[Critic]
    settings: EnsembleSettings
    fit: Fit
    minutes: Minutes

    def advise(self, case: Case, chance: random.Random) -> Choice:
        names = [critic.name for critic in self.cheapest_first]
        settings = self.settings
        return choose(
            settings.policy, names, lambda some: self.ask(case, some), settings.threshold, settings.explore, chance
        )

    def ask(self, case: Case, names: Sequence[str]) -> list[Opinion]:
        answers = {name: self.minutes.recorded_answer(case.round, name) for name in names}
        due = time.monotonic() + self.settings.deadline
        running = {
            critic.name: _in_background(lambda critic=critic: self._answer(critic, case))  # type: ignore[misc]
            for critic in self.cheapest_first
            if critic.name in answers and answers[critic.name] is None
        }
        for name, future in running.items():
            try:
                answer = future.result(max(0.0, due - time.monotonic()))
            except TimeoutError:
                answer = Answer(
                    Abstention("timeout", f"no answer in {self.settings.deadline:g} s"), None, self.settings.deadline
                )
            self.minutes.record_answer(case.round, name, answer)
            answers[name] = answer
        return [
            Opinion(name, answer.result, answer.calibrated)
            for name, answer in answers.items()
            if answer and isinstance(answer.result, Diagnosis) and answer.calibrated is not None
        ]

    def _answer(self, critic: Critic, case: Case) -> Answer:
        started = time.monotonic()
        result = critic.diagnose(case)
        seconds = time.monotonic() - started
        if isinstance(result, Abstention):
            return Answer(result, None, seconds)
        return Answer(result, self.fit.calibrated(critic.name, result.failure_class, result.confidence), seconds)


def _in_background(work: Callable[[], Answer]) -> Future[Answer]:
    """An executor's threads are joined at exit, so one hanging call would keep the command from ending."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
