"""A program made ready to run on many inputs. An input is text: standard input, or a call's arguments."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from upsolve.errors import CheckerFailed
from upsolve.judge.local.building import CompileError
from upsolve.judge.local.judge import LocalJudge
from upsolve.judge.local.stdin_tests import StdinJudging
from upsolve.judge.probes.launching import CannotProbe, function_job, in_python, records_of
from upsolve.judge.sandbox.box import Allowance, Box
from upsolve.judge.sandbox.inside.oracles import accepts
from upsolve.judge.sandbox.inside.remote import readable
from upsolve.judge.sandbox.inside.tester import show_encoded
from upsolve.judge.sandbox.inside.values import encode
from upsolve.judge.sandbox.running import abnormal_end
from upsolve.judge.verdict import TestResult
from upsolve.problems.problem import FunctionProblem, Problem, Program, StdinTest
from upsolve.problems.syntax import literal
from upsolve.text import shorten, source_bytes, source_from, without_editor_marks


@dataclass(frozen=True)
class InputAndAnswer:
    """A test case. `answer` is output text or a hex-encoded result; if it is None, only a crash or a limit fails."""

    input: str
    answer: str | None = None
    # A time limit for this case, where it is stricter than the problem's.
    seconds: float | None = None


@dataclass(frozen=True)
class Execution:
    status: Literal["AC", "TLE", "MLE", "RE"] = "AC"
    answer: str | None = None
    seconds: float = 0.0
    error_type: str | None = None
    error: str | None = None


class Subject(Protocol):
    @property
    def unchecked(self) -> list[str]:
        """Return the checker's message for each time that it failed, as it may on a brute force's answer."""
        ...

    def outcomes(self, inputs: Sequence[str], seconds: float, answers: bool = True) -> list[Execution]:
        """Run the inputs in order, and stop after the first that exceeds the time limit."""
        ...

    def failures(self, cases: Sequence[InputAndAnswer]) -> Iterator[tuple[int, TestResult]]:
        """Yield each failure, with its position among the cases."""
        ...

    def alike(self, given: str, first: str, second: str) -> bool:
        """Tell whether the first answer to this input would be accepted, given that the second is right."""
        ...


@contextlib.contextmanager
def subject_of(judge: LocalJudge, problem: Problem, program: Program, rule: tuple[str, float]) -> Iterator[Subject]:
    """Make a program ready to run. `rule` is the oracle and the tolerance that compare a function's results."""
    if isinstance(problem, FunctionProblem):
        with judge.borrow(judge.languages.toolchain("python")) as box:
            yield _Function(box, problem, program.source, rule)
        return
    if problem.interactive:
        raise CannotProbe("an interactive program cannot be run without its interactor's tests")
    with judge.judging(problem, program) as judging:
        try:
            judging.build()
        except CompileError as error:
            raise CannotProbe(f"it does not compile: {error}") from None
        yield _StdinProgram(judging)


def answer_from(problem: Problem, text: str) -> str:
    """Convert an expected result, as a person writes it, to a case's answer."""
    if not isinstance(problem, FunctionProblem):
        return text
    try:
        return encode(literal(text)).hex()
    except ValueError:
        raise ValueError("the expected result of a function is one Python literal, such as [1, 2]") from None


@dataclass(frozen=True)
class _Function:
    box: Box
    problem: FunctionProblem
    source: str
    rule: tuple[str, float]
    unchecked: list[str] = field(default_factory=list)

    def outcomes(self, inputs: Sequence[str], seconds: float, answers: bool = True) -> list[Execution]:
        job = function_job(self.problem, self.source) | {"inputs": inputs, "seconds": seconds, "answers": answers}
        allowance = Allowance(2 * seconds + 3, self.problem.limits.memory_mb)
        lines, ending = in_python(self.box, "calls", job, allowance)
        found = list(records_of(lines[: len(inputs)], Execution))
        if len(found) < len(inputs) and not (found and found[-1].status == "TLE"):
            if found and ending.reason == "cpu-time":  # the batch ran out of time, perhaps not this call
                return found + self.outcomes(inputs[len(found) :], seconds, answers)
            if ending.reason in ("cpu-time", "wall-clock"):
                found.append(Execution("TLE"))
            elif ending.reason == "memory":
                found.append(Execution("MLE"))
            else:
                found.append(Execution("RE"))
        return found

    def failures(self, cases: Sequence[InputAndAnswer]) -> Iterator[tuple[int, TestResult]]:
        outcomes = self.outcomes([case.input for case in cases], self.problem.limits.seconds)
        for index, (case, got) in enumerate(zip(cases, outcomes, strict=False)):
            if got.status == "AC" and (case.answer is None or self.alike(case.input, got.answer or "", case.answer)):
                continue
            result = TestResult(
                1,
                "WA" if got.status == "AC" else got.status,
                input=shorten(f"{self.problem.entry_point}({case.input})", 2000),
                expected=case.answer and shown_result(case.answer),
                actual=got.answer and shown_result(got.answer),
                error_type=got.error_type,
                error=got.error and shorten(got.error, 2000),
            )
            yield index, result

    def alike(self, given: str, first: str, second: str) -> bool:
        oracle, tolerance = self.rule
        return first == second or accepts(oracle, result_from(first), result_from(second), [], tolerance)


def result_from(hexadecimal: str) -> Any:
    return readable(_bytes(hexadecimal))


def shown_result(hexadecimal: str) -> str:
    return show_encoded(_bytes(hexadecimal))


def _bytes(hexadecimal: str) -> bytes:
    try:
        return bytes.fromhex(hexadecimal)
    except ValueError:
        return b""


@dataclass(frozen=True)
class _StdinProgram:
    judging: StdinJudging
    unchecked: list[str] = field(default_factory=list)

    def outcomes(self, inputs: Sequence[str], seconds: float, answers: bool = True) -> list[Execution]:
        allowance = replace(self.judging.allowance, seconds=seconds)
        found = []
        for text in inputs:
            output = self.judging.execute(as_file(text), allowance)
            how = abnormal_end(output.ending, allowance, self.judging.toolchain.language, output.stderr)
            if how:
                error_type = how.get("error_type") or how.get("cause")
                found.append(Execution(how["status"], error_type=error_type, error=output.stderr[-2000:]))
                if how["status"] == "TLE":
                    break
            else:
                answer = ""
                if answers:
                    answer = source_from(output.stdout)
                found.append(Execution(answer=answer, seconds=output.ending.seconds))
        return found

    def failures(self, cases: Sequence[InputAndAnswer]) -> Iterator[tuple[int, TestResult]]:
        for index, case in enumerate(cases):
            try:
                result = self.judging.run_test(1, as_test(case), compare=case.answer is not None)
            except CheckerFailed as error:
                self.unchecked.append(str(error)[:300])
                continue
            if result.status != "AC":
                if case.answer is None:
                    result = replace(result, expected=None)
                yield index, replace(result, name=None, seconds=None, memory_mb=None)

    def alike(self, given: str, first: str, second: str) -> bool:
        flags = self.judging.problem.checker_flags
        with contextlib.suppress(CheckerFailed):
            return first == second or not self.judging.complaint(as_file(given), as_file(first), as_file(second), flags)
        return False


def as_test(case: InputAndAnswer) -> StdinTest:
    return StdinTest("", as_file(case.input), as_file(case.answer or ""), visible=True)


def as_file(text: str) -> bytes:
    return without_editor_marks(source_bytes(text)).removesuffix(b"\n") + b"\n"
