"""The inputs of a problem's visible tests, as the text that stress tests pass around."""

import ast
import contextlib
import marshal
from collections.abc import Iterator

from upsolve.problems.problem import CallTable, CodeTest, FunctionProblem, Problem, clean_contents
from upsolve.problems.syntax import literal, try_parse


def sample_inputs(problem: Problem) -> list[str]:
    if isinstance(problem, FunctionProblem):
        return list(_sample_arguments(problem))
    return [clean_contents(test.input).decode(errors="replace") for test in problem.tests if test.visible]


def takes_one_tuple(problem: Problem) -> bool:
    """Tell whether the function takes one tuple, which a generator's tuple then is, and not a list of arguments."""
    if not isinstance(problem, FunctionProblem):
        return False
    return [type(one) for one in arguments_in(next(_sample_arguments(problem), ""))] == [tuple]


def arguments_in(call: str) -> list[object]:
    """Return a call's arguments, or none if they are not all literals, as the repr of infinity is not."""
    try:
        return list(literal(f"[{call}]"))
    except ValueError:
        return []


def _sample_arguments(problem: FunctionProblem) -> Iterator[str]:
    """Yield the arguments of each visible call that has only literals."""
    for test in problem.tests:
        if test.visible and isinstance(test, CallTable):
            yield from (", ".join(map(repr, row)) for row in marshal.loads(test.arguments))
        elif test.visible and isinstance(test, CodeTest) and (tree := try_parse(test.code)):
            for call in ast.walk(tree):
                if isinstance(call, ast.Call) and ast.unparse(call.func) in (problem.entry_point, "candidate"):
                    with contextlib.suppress(ValueError, TypeError):
                        if not call.keywords:
                            yield ", ".join(repr(ast.literal_eval(argument)) for argument in call.args)
