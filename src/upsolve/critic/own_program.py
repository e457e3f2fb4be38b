"""A critic's own program for the problem: running it, and turning what it shows into advice."""

import contextlib
import difflib
import textwrap
from dataclasses import dataclass, replace

from upsolve.critic.diagnosis import Case, Diagnosis
from upsolve.judge.disclosure import Feedback
from upsolve.judge.probes.challenging import Challenger, passes
from upsolve.judge.probes.chance import Setbacks, further_inputs, ranked
from upsolve.judge.probes.launching import CannotProbe
from upsolve.judge.probes.probes import Probes
from upsolve.judge.probes.subjects import InputAndAnswer
from upsolve.judge.verdict import TestResult
from upsolve.models.prompts.history import History, Turn
from upsolve.problems.answers import answers_to
from upsolve.problems.problem import Program

# The kind of finding, which the critic's name follows.
OWN_PROGRAM = "own program of"
_MOST_LINES_QUOTED = 20
_SECONDS_PER_INPUT = 0.5


@dataclass(frozen=True)
class OwnProgram:
    code: str
    # How it did on the examples and on the counterexamples that are known.
    feedback: Feedback
    # Its chance of passing the hidden tests.
    chance: float = 0.0
    # A further input on which the failing program does not give this one's answer.
    difference: TestResult | None = None

    @property
    def passes(self) -> bool:
        return passes(self.feedback)


def tried(code: str, case: Case, probes: Probes) -> OwnProgram:
    program = Program(code, case.brief.language)
    challenger = Challenger(probes, answers_to(probes.problem))
    feedback = Feedback("AC")
    if probes.problem.tests:
        feedback = challenger.on_samples(program)
    if (
        passes(feedback)
        and case.counterexamples
        and (failed := challenger.first_failure(program, case.counterexamples))
    ):
        feedback = Feedback(failed[1].status, (failed[1],))
    if not passes(feedback):
        return OwnProgram(code, feedback)
    (chance,) = ranked(probes, [program], setbacks_in(case.history, case.brief.language)).chances
    difference = None
    if not _failed_an_example(case.history[-1]) and not challenger.may_differ:
        difference = _difference(program, replace(program, source=case.code), probes)
    return OwnProgram(code, feedback, chance, difference)


def setbacks_in(history: History, language: str) -> Setbacks:
    refuted = [Program(turn.code, language) for turn in history if not _failed_an_example(turn)]
    return Setbacks(refuted, len(history) - len(refuted))


def _failed_an_example(turn: Turn) -> bool:
    return any(failure.visible and not failure.origin for failure in turn.feedback.failures)


def _difference(own: Program, failing: Program, probes: Probes) -> TestResult | None:
    inputs = sorted(further_inputs(probes), key=len)
    with contextlib.suppress(CannotProbe), probes.judge().turn():
        with probes.subject(own) as subject:
            outcomes = subject.outcomes(inputs, _SECONDS_PER_INPUT)
        cases = [InputAndAnswer(given, one.answer) for given, one in zip(inputs, outcomes, strict=False) if one.answer]
        with probes.subject(failing) as subject:
            return next((failure for _, failure in subject.failures(cases)), None)
    return None


def with_code_quoted(diagnosis: Diagnosis, failing: str, own: str) -> Diagnosis:
    """Add to the advice the stretch of the critic's program that differs from the failing one, if it is short.

    A small model finds the fix more often than it can put it into words.
    """
    lines = own.split("\n")
    matcher = difflib.SequenceMatcher(None, failing.split("\n"), lines, autojunk=False)
    changed = [(start, end) for kind, _, _, start, end in matcher.get_opcodes() if kind in ("replace", "insert")]
    if not changed:
        return diagnosis
    stretch = lines[changed[0][0] : changed[-1][1]]
    if len(stretch) > _MOST_LINES_QUOTED:
        return diagnosis
    quoted = textwrap.dedent("\n".join(stretch)).strip("\n")
    return replace(diagnosis, fix_strategy=f"{diagnosis.fix_strategy}\nUse this code:\n```\n{quoted}\n```")
