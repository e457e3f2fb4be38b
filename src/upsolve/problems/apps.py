"""APPS records. They give no limits and do not mark their samples."""

from dataclasses import replace
from typing import Any

from upsolve.problems.contest_records import call_table, starter_problem, stdin_tests
from upsolve.problems.problem import Limits, Problem, Program, StdinProblem
from upsolve.problems.records import Record
from upsolve.problems.statements import dropped_figures

LIMITS = Limits(seconds=4.0, memory_mb=1024)
_MOST_SAMPLES = 10


def read_apps(record: Record) -> Problem:
    identifier = record.name("problem_id" if "problem_id" in record.fields else "id")
    text = record.need("question", str)
    tests = record.child(record.nested("input_output", {}), '"input_output"')
    inputs: list[Any] = tests.get("inputs", [])
    outputs: list[Any] = tests.get("outputs", [])
    if len(inputs) != len(outputs):
        raise tests.error(f"{len(inputs)} inputs but {len(outputs)} outputs")
    problem: Problem
    if function := tests.get("fn_name", ""):
        table = call_table(tests, inputs, outputs, "json-or-wrapped", visible=False)
        problem = starter_problem(record, identifier, text, function, LIMITS, [table])
    else:
        shown = _trimmed(text)
        cases = [
            (given, answer, index < _MOST_SAMPLES and _is_shown(given, answer, shown))
            for index, (given, answer) in enumerate(zip(map(_joined, inputs), map(_joined, outputs), strict=True))
        ]
        problem = StdinProblem(id=identifier, statement=text, limits=LIMITS, tests=stdin_tests(cases))
    solutions: list[Any] = record.nested("solutions", [])
    difficulty = record.get("difficulty", "")
    return replace(
        problem,
        reference=Program(str(solutions[0])) if solutions else None,
        tags=(difficulty,) if difficulty else (),
        notes=dropped_figures(text),
    )


def _joined(value: Any) -> str:
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value)


def _trimmed(text: str) -> str:
    return "\n" + "\n".join(line.strip() for line in text.splitlines() if line.strip()) + "\n"


def _is_shown(given: str, answer: str, statement: str) -> bool:
    _, found, after = statement.partition(_trimmed(given))
    return bool(found) and _trimmed(answer) in f"\n{after}"
