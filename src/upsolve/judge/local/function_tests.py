"""Judging a function problem: the job for the tester, and the verdict from its reply."""

import contextlib
import importlib.util
import os
import sys
import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from upsolve.cache import cache_folder, digest, staged
from upsolve.config import Language
from upsolve.errors import JudgeError
from upsolve.judge.sandbox.box import Allowance, Box, Ending
from upsolve.judge.sandbox.machine import check_machine
from upsolve.judge.sandbox.running import abnormal_end
from upsolve.judge.verdict import TestResult, Verdict
from upsolve.problems.problem import LARGEST_SOURCE_MB, CallTable, CodeTest, FunctionProblem, Problem, Program
from upsolve.text import encodable, source_bytes

# A test may take this many times what the reference solution took, if that is more than the limit.
REFERENCE_FACTOR = 4
# CPU seconds for all of a submission's tests together, so that a thousand slow ones end too.
_TOTAL_SECONDS = 120
# Importing numpy or sympy is not the solution's running time.
_LOAD_SECONDS = 3.0
_REFERENCE_SECONDS = 600
_answer_locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)


def judge_function(
    box: Box, python: Language, problem: FunctionProblem, source: str, seed: int, all_tests: bool, detailed: bool
) -> Verdict:
    total = sum(test.count for test in problem.tests)
    if len(source) > LARGEST_SOURCE_MB << 20:
        return Verdict((TestResult(0, "CE", error=f"the source is larger than {LARGEST_SOURCE_MB} MB"),), 0, total)
    if source_bytes(source) != encodable(source).encode():  # a file in another encoding, which its first lines may name
        try:
            source = importlib.util.decode_source(source_bytes(source))
        except (SyntaxError, ValueError) as error:
            return Verdict((TestResult(0, "CE", error=f"SyntaxError: the source is not UTF-8: {error}"),), 0, total)
    answers = [_answers(box, problem, t) for t in problem.tests if isinstance(t, CallTable) and t.expected is None]
    job = _job(problem, source) | {"seed": seed, "all_tests": all_tests, "detailed": detailed}
    allowance = _allowance(problem)
    results: list[TestResult] = []
    passed = 0
    seconds = 0.0
    memory_mb = 0.0
    while True:
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context(path.open("rb", buffering=0)).fileno() for path in answers]
            reply, ending = box.test_function(job, allowance, files)
        results += [_result(fields, problem, ending, allowance, python) for fields in reply["results"]]
        passed += reply["passed"]
        if errors := [result.error or "" for result in results if result.status == "RE"]:
            check_machine(box, errors[-1])
        seconds += ending.seconds
        memory_mb = max(memory_mb, ending.memory_mb)
        if not all_tests or not reply["results"]:
            break
        last = reply["results"][-1]
        if last["status"] != "gone" or not 0 < last["number"] < total:
            break
        # The process died on a test, so a new one goes on from the next.
        box.clear(box.scratch)
        job["start"] = last["number"] + 1
    if memory_mb > allowance.memory_mb and passed == total:
        # A spike between two looks of the watchdog: the kernel's peak shows it, but not which test made it.
        results = [result for result in results if result.number != total]
        results.append(_result({"number": total, "status": "MLE"}, problem, ending, allowance, python))
        passed -= 1
    if passed != total and all(result.status == "AC" for result in results):
        raise JudgeError(f"the tester accounted for {passed} of {total} tests")
    return Verdict(tuple(results), passed, total, round(seconds, 4), round(memory_mb, 1))


def reference_seconds(box: Box, python: Language, problem: FunctionProblem) -> float:
    """Return the reference solution's time on its slowest code test. Tables keep their own times."""
    if problem.reference is None:
        return 0.0
    tests = tuple(test for test in problem.tests if isinstance(test, CodeTest))
    patient = with_seconds(replace(problem, tests=tests), 20 * problem.limits.seconds)
    verdict = judge_function(box, python, patient, problem.reference.source, 0, all_tests=True, detailed=True)
    box.clear(box.scratch)
    return max((test.seconds or 0 for test in verdict.tests if test.status == "AC"), default=0.0)


def with_seconds(problem: FunctionProblem, seconds: float) -> FunctionProblem:
    if seconds == problem.limits.seconds:
        return problem
    return replace(problem, limits=replace(problem.limits, seconds=seconds))


def _allowance(problem: FunctionProblem) -> Allowance:
    limits = problem.limits
    return Allowance(max(_TOTAL_SECONDS, 4 * limits.seconds), limits.memory_mb, limits.output_mb)


def _job(problem: FunctionProblem, source: str) -> dict[str, Any]:
    return {
        "source": source,
        "entry_point": problem.entry_point,
        "prelude": problem.prelude,
        "test_setup": problem.test_setup,
        "exports": problem.exports,
        "seconds": problem.limits.seconds,
        "load_seconds": max(problem.limits.seconds, _LOAD_SECONDS),
        "largest_reply": problem.limits.output_mb << 20,
        "reference_factor": 0 if problem.limits.fixed else REFERENCE_FACTOR,
        "start": 1,
        "record": False,
        "tests": [
            ("code", t.visible, t.setup, t.code)
            if isinstance(t, CodeTest)
            else ("table", t.visible, t.arguments, t.count, t.expected, t.plus, t.oracle, t.tolerance)
            for t in problem.tests
        ],
    }


def _result(
    fields: dict[str, Any], problem: FunctionProblem, ending: Ending, allowance: Allowance, python: Language
) -> TestResult:
    left = fields["number"]
    visible = True
    plus = False
    for test in problem.tests:
        if left <= 0:
            break
        visible = test.visible
        plus = test.plus
        left -= test.count
    if fields["status"] == "gone":
        # When we stopped it, the kill signal is ours and says nothing.
        if ending.reason == "stopped" and ending.code == -9:
            ending = replace(ending, code=0)
        exited = {"status": "RE", "cause": "exit", "error_type": "exit status 0"}
        how = abnormal_end(ending, allowance, python) or exited
        fields = fields | ({"status": "RE"} if fields["cause"] else {"cause": None} | how)
        fields["memory_mb"] = round(ending.memory_mb, 1)
        if fields["status"] == "TLE":
            fields["seconds"] = problem.limits.seconds
    stated = {key: value for key, value in fields.items() if value != ""}
    return TestResult(**stated, visible=visible, plus=plus)


def seconds_on_tables(problem: Problem) -> float:
    """Return the time that the reference solution took to fill the problem's tables, as far as it has done so."""
    if not isinstance(problem, FunctionProblem) or problem.reference is None:
        return 0.0
    tables = [test for test in problem.tests if isinstance(test, CallTable) and test.expected is None]
    timings = [_answers_path(problem, problem.reference, table).with_suffix(".seconds") for table in tables]
    return sum(float(timing.read_text()) for timing in timings if timing.exists())


def _answers_path(problem: FunctionProblem, reference: Program, table: CallTable) -> Path:
    key = digest(str(sys.version_info[:2]), problem.prelude, reference.source, problem.entry_point, table.arguments)
    return cache_folder("answers") / key[:32]


def _answers(box: Box, problem: FunctionProblem, table: CallTable) -> Path:
    """Return the file of the reference solution's results on a table, which is computed once and cached."""
    if problem.reference is None:
        raise JudgeError("there is no reference solution to compute the expected results from")
    path = _answers_path(problem, problem.reference, table)
    timing = path.with_suffix(".seconds")
    with _answer_locks[path]:
        if not (path.exists() and timing.exists()):
            job = _job(replace(problem, tests=(table,)), problem.reference.source)
            job |= {"record": True, "seconds": _REFERENCE_SECONDS, "seed": 0, "all_tests": False, "detailed": False}
            with staged(path) as draft, draft.open("wb") as file:
                reply, ending = box.test_function(job, Allowance(_REFERENCE_SECONDS, 8192, 4096), [file.fileno()])
                if reply["results"]:
                    failed = reply["results"][0]
                    how = failed.get("error_type") or failed["status"].replace("gone", "it was stopped")
                    raise JudgeError(f"the reference solution fails on input {failed['number']} of its table: {how}")
                os.fsync(file.fileno())
            with staged(timing) as draft, draft.open("wb", buffering=0) as file:
                file.write(b"%.3f" % ending.seconds)
                os.fsync(file.fileno())
            box.clear(box.scratch)
    return path
