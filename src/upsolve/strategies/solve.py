"""The stages that a strategy composes. Each is journalled, and shows only what the feedback mode allows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from upsolve.critic.diagnosis import Case
from upsolve.critic.ensemble import Ensemble
from upsolve.critic.policies import Choice
from upsolve.generator.generator import Generator
from upsolve.judge.disclosure import Brief, disclose
from upsolve.problems.problem import Program
from upsolve.prompts.history import Advice, History, Turn
from upsolve.trace.journal import Attempt, SolveJournal


@dataclass(frozen=True)
class Solve:
    brief: Brief
    rounds: int
    generator: Generator | None
    critics: Ensemble
    journal: SolveJournal
    announce: Callable[[Attempt | Choice], None]

    def propose(self, history: History, round: int) -> str:
        if round == 0 and (given := self.journal.solve.given_code) is not None:
            return given
        assert self.generator is not None
        return self.generator.propose(self.brief, self._remembered(history), round)

    def submit(self, code: str, round: int) -> Turn:
        attempt = self.journal.attempt(round, Program(code, self.brief.language))
        self.announce(attempt)
        feedback = disclose(attempt.verdict, self.journal.run.settings.feedback)
        return Turn(attempt.program.source, feedback, attempt.repeat)

    def case(self, history: History, round: int) -> Case:
        return Case(self.brief, self._remembered(history), round)

    def advise(self, history: History, round: int) -> tuple[Advice, ...]:
        if not self.critics.cheapest_first:
            return ()
        choice = self.critics.advise(self.case(history, round), self.journal.chance(round))
        self.journal.record_choice(round, choice)
        self.announce(choice)
        diagnoses = [opinion.diagnosis for opinion in choice.followed]
        return tuple(Advice(d.hypothesis, d.fix_strategy, d.suspect_lines) for d in diagnoses)

    def _remembered(self, history: History) -> History:
        stateless = self.journal.run.settings.stateless
        return tuple(replace(turn, repeat=None) for turn in history[-1:]) if stateless else history
