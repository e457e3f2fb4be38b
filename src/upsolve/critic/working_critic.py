"""A model critic that works the problem before it speaks: it writes a program, which is run on the visible tests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from upsolve.critic.diagnosis import Abstention, Case, Diagnosis
from upsolve.critic.model_critic import ModelCritic
from upsolve.critic.own_program import OWN_PROGRAM, OwnProgram, tried, with_code_quoted
from upsolve.errors import ModelLimit, PromptNotSent
from upsolve.generator.generator import Generator
from upsolve.judge.probes.probes import Probes
from upsolve.models.prompts.history import Finding
from upsolve.models.roles import Role

T = TypeVar("T")
# A critic's other calls in a round are numbered from 0.
_SAMPLE_OF_THE_PROGRAM = 100
# Advice can help even if the critic's own program fails.
_LEAST_TESTED_CONFIDENCE = 0.05


class Findings(Protocol):
    def finding(self, round: int, kind: str, shape: type[T], measure: Callable[[], T]) -> T: ...


@dataclass(frozen=True)
class WorkingCritic:
    adviser: ModelCritic
    # The critic's own model, with the generator's prompts.
    author: Generator
    probes: Probes
    findings: Findings

    @property
    def name(self) -> str:
        return self.adviser.name

    def diagnose(self, case: Case) -> Diagnosis | Abstention:
        is_tested = self.adviser.model.alias.confidence == "tested"
        if case.brief.interactive or not self.probes.problem.tests:
            if is_tested:
                return Abstention("declined", "the problem has no visible test to run a program on")
            return self.adviser.diagnose(case)
        try:
            code = self.author.propose(
                case.brief, case.history, case.round, role=Role.CRITIC, sample=_SAMPLE_OF_THE_PROGRAM
            )
        except ModelLimit as limit:
            return Abstention("declined", str(limit))
        except PromptNotSent as error:
            return Abstention("outage", str(error))
        kind = f"{OWN_PROGRAM} {self.name}"
        own = self.findings.finding(case.round, kind, OwnProgram, lambda: tried(code, case, self.probes))
        diagnosis = self.adviser.diagnose(self._knowing(own, case))
        if isinstance(diagnosis, Abstention):
            return diagnosis
        diagnosis = with_code_quoted(diagnosis, own, case.brief.language)
        if is_tested:
            return self.adviser.with_measured(max(own.chance, _LEAST_TESTED_CONFIDENCE), diagnosis)
        return diagnosis

    def _knowing(self, own: OwnProgram, case: Case) -> Case:
        """A program that fails the examples would only mislead its author, so it is not shown again."""
        if not own.passes:
            return case
        *earlier, turn = case.history
        finding = Finding(self.adviser.prompts.render("own_program", code=own.code, difference=own.difference))
        return replace(case, history=(*earlier, replace(turn, findings=(*turn.findings, finding))))
