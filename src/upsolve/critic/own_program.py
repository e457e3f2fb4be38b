"""A critic's own program for the problem: running it, and turning what it shows into advice."""

import contextlib
from dataclasses import dataclass, replace

from upsolve.critic.diagnosis import Case, Diagnosis
from upsolve.generator.python_source import without_docstrings
from upsolve.judge.disclosure import Feedback
from upsolve.judge.probes.challenging import Challenger, passes
from upsolve.judge.probes.chance import SECONDS_PER_INPUT, Setbacks, further_inputs, ranked
from upsolve.judge.probes.launching import CannotProbe
from upsolve.judge.probes.probes import Probes
from upsolve.judge.probes.subjects import InputAndAnswer
from upsolve.judge.verdict import TestResult
from upsolve.models.prompts.history import History, Turn
from upsolve.problems.answers import answers_to
from upsolve.problems.languages import syntax_of
from upsolve.problems.problem import Program

# The kind of finding, which the critic's name follows.
OWN_PROGRAM = "own program of"
_MOST_LINES_QUOTED = 30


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
    if syntax_of(case.brief.language) == "python":  # the program is read twice more, and docstrings can be most of it
        code = without_docstrings(code)
    program = Program(code, case.brief.language)
    challenger = Challenger(probes, answers_to(probes.problem))
    feedback = challenger.on_known_tests(program, case.counterexamples)
    if not passes(feedback):
        return OwnProgram(code, feedback)
    (chance,) = ranked(probes, [program], _setbacks_in(case.history, case.brief.language)).chances
    difference = None
    if not _failed_an_example(case.history[-1]) and not challenger.may_differ:
        difference = _difference(program, replace(program, source=case.code), probes)
    return OwnProgram(code, feedback, chance, difference)


def _setbacks_in(history: History, language: str) -> Setbacks:
    refuted = [Program(turn.code, language) for turn in history if not _failed_an_example(turn)]
    return Setbacks(refuted, len(history) - len(refuted))


def _failed_an_example(turn: Turn) -> bool:
    return any(failure.visible and not failure.origin for failure in turn.feedback.failures)


def _difference(own: Program, failing: Program, probes: Probes) -> TestResult | None:
    inputs = sorted(further_inputs(probes), key=len)
    with contextlib.suppress(CannotProbe), probes.judge().turn():
        with probes.subject(own) as subject:
            outcomes = subject.outcomes(inputs, SECONDS_PER_INPUT)
        cases = [InputAndAnswer(given, one.answer) for given, one in zip(inputs, outcomes, strict=False) if one.answer]
        with probes.subject(failing) as subject:
            return next((failure for _, failure in subject.failures(cases)), None)
    return None


def with_code_quoted(diagnosis: Diagnosis, own: OwnProgram, language: str) -> Diagnosis:
    """Make the critic's program its fix, if it is short and has passed.

    A small model finds a fix far more often than it can put it into words. Given both, a small generator follows the
    words, even where they contradict the program.
    """
    if not own.passes or own.code.count("\n") >= _MOST_LINES_QUOTED:
        return diagnosis
    return replace(diagnosis, fix_strategy=f"Use this code:\n```{syntax_of(language)}\n{own.code}\n```")
