"""The tests that a run's solves generated, as folders that the judge reads."""

import json
from collections.abc import Iterator

from pydantic import TypeAdapter

from upsolve.db.connection import Database
from upsolve.judge.probes.grouping import Groups
from upsolve.judge.probes.stress import Stress
from upsolve.judge.probes.subjects import InputAndAnswer, result_from
from upsolve.problems.formats.folder_settings import SETTINGS_FILE
from upsolve.problems.problem import FunctionProblem, JuryProgram, StdinProblem, clean_contents
from upsolve.problems.syntax import literal
from upsolve.reports.exports.programs import unused_name
from upsolve.strategies.stress import SEARCHES
from upsolve.strategies.verify import GROUPS, Candidate
from upsolve.trace.problem_store import load_problem
from upsolve.trace.runs import Run, solves_of
from upsolve.trace.steps import rounds_of

_STRESS = TypeAdapter(Stress)
_GROUPS = TypeAdapter(Groups)
_CANDIDATE = TypeAdapter(Candidate)


def generated_tests(db: Database, run: Run) -> Iterator[tuple[str, str]]:
    """Yield paths and their text. A solve that generated no test has no folder, and hidden tests are in none."""
    taken: set[str] = set()
    for solve in solves_of(db, run):
        cases = _cases_of(db, solve.id)
        problem = load_problem(db, solve.problem_hash)
        files: dict[str, str] = {}
        if cases and isinstance(problem, StdinProblem):
            files = dict(_as_files(problem, cases))
        elif isinstance(problem, FunctionProblem) and (assertions := list(_assertions(problem, cases))):
            files = {"tests.jsonl": _as_record(problem, assertions)}
        if files:
            folder = unused_name(problem.id, taken)
            yield from ((f"{folder}/{name}", text) for name, text in files.items())


def _cases_of(db: Database, solve_id: int) -> list[InputAndAnswer]:
    """List counterexamples, then the cases that candidates agreed on.

    A counterexample to a candidate is left out unless it was upheld, since the brute force may be wrong.
    """
    findings = [(one["kind"], one["result"]) for step in rounds_of(db, solve_id) for one in step["findings"]]
    candidates = [_CANDIDATE.validate_python(result) for kind, result in findings if kind.startswith("candidate ")]
    upheld = [failure for candidate in candidates for failure in candidate.failures]
    cases = []
    for kind, result in findings:
        if kind.startswith(SEARCHES):
            found = _STRESS.validate_python(result)
            if found.outcome == "found" and found.case and (kind in SEARCHES or found.result in upheld):
                cases.append(found.case)
    cases += [case for kind, result in findings if kind == GROUPS for case in _GROUPS.validate_python(result).agreed]
    return list({case.input: case for case in cases}.values())


def _as_files(problem: StdinProblem, cases: list[InputAndAnswer]) -> Iterator[tuple[str, str]]:
    yield "statement.md", problem.statement
    for number, test in enumerate((test for test in problem.tests if test.visible), start=1):
        yield f"sample/{number}.in", clean_contents(test.input).decode(errors="replace")
        yield f"sample/{number}.ans", clean_contents(test.answer).decode(errors="replace")
    for number, case in enumerate(cases, start=1):
        yield f"tests/{number}.in", case.input
        if case.answer is not None:
            yield f"tests/{number}.ans", case.answer
    checker = problem.checker
    if isinstance(checker, JuryProgram):
        yield from ((f"checker/{name}", data.decode(errors="replace")) for name, data in checker.files.items())
    settings = {
        "time_limit": problem.limits.seconds,
        "memory_limit": problem.limits.memory_mb,
        "input_file": problem.input_file,
        "output_file": problem.output_file,
        "checker": f"{checker.protocol}:checker" if isinstance(checker, JuryProgram) else checker,
        "checker_flags": problem.checker_flags,
        "answers": "several" if problem.several_answers else None,
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items() if value]
    yield SETTINGS_FILE, "".join(lines)


def _assertions(problem: FunctionProblem, cases: list[InputAndAnswer]) -> Iterator[str]:
    """Yield an assertion for each case, unless its answer cannot be written as a literal."""
    _, _, method = problem.entry_point.partition(".")
    function = f"candidate().{method}" if method else "candidate"
    for case in cases:
        call = f"{function}({case.input})"
        if case.answer is None:
            yield f"assert {call} is not NotImplemented  # it need only return"
            continue
        expected = result_from(case.answer)
        try:
            literal(repr(expected))
        except ValueError:
            continue
        if isinstance(expected, float):
            yield f"assert close({call}, {expected!r})"
        elif isinstance(expected, list | tuple) and expected and all(isinstance(item, float) for item in expected):
            yield f"assert all(close(*pair) for pair in zip({call}, {expected!r}, strict=True))"
        else:
            yield f"assert {call} == {expected!r}"


def _as_record(problem: FunctionProblem, assertions: list[str]) -> str:
    """Return the assertions as one line in HumanEval's format."""
    test = "def close(got, expected):\n    return abs(got - expected) <= 1e-6 * max(1, abs(expected))\n\n\n"
    test += "def check(candidate):\n" + "".join(f"    {line}\n" for line in assertions)
    name = problem.entry_point.partition(".")[0]
    return json.dumps({"task_id": problem.id, "prompt": problem.prelude, "entry_point": name, "test": test}) + "\n"
