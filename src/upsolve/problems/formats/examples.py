"""The examples in a function's docstring, in the spellings that HumanEval uses, as assertions."""

import re
from collections.abc import Iterator
from typing import Any

from upsolve.problems.syntax import literal

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SCALAR = re.compile(rf"{_STRING}|[-+]?\d+(?:\.\d+)?(?:e-?\d+)?(?!\w)|(?i:true|false|none)\b")
_BRACKETS = re.compile(rf"{_STRING}|[\[\](){{}}]")
_GIVES = re.compile(r"[ \t]*(?:#\s*)?(?:=+>|->|➞|==?|(?:should )?returns?)[ \t]*")
_WORKED_SUM = re.compile(r"[-+*/\d ]+=\s*(?=-?\d)")
_NEXT_LINE = re.compile(r"[ \t]*(?:#[^\n]*)?\n\s*")
_LABELLED = (
    re.compile(r"Input:(?P<given>.{1,600}?)Output:\s*", re.DOTALL),
    re.compile(r"For (?P<given>\w+ ?=[^\n]{1,600}?)the (?:output|result) should be\s*"),
    re.compile(r"^ *(?P<given>\w+ = \[[^\n]*\n)(?: *->[^\n]*\n)* *return(?: =)? *", re.MULTILINE),
)
_LONGEST_EXAMPLE = 2000


class _NoLiteral(Exception):
    pass


def example_assertions(docstring: str, entry_point: str, parameters: list[str]) -> list[str]:
    found = [*_from_calls(docstring, entry_point, parameters), *_from_labels(docstring, entry_point, parameters)]
    if not found:  # some docstrings call the function by another name
        for name in dict.fromkeys(re.findall(r"\b(\w+_\w+)\(", docstring)):
            found += _from_calls(docstring.replace(f"{name}(", f"{entry_point}("), entry_point, parameters)
    return list(dict.fromkeys(found))


def _from_calls(text: str, entry_point: str, parameters: list[str]) -> Iterator[str]:
    for call in re.finditer(rf"(>>> *)?(round\()?\b{re.escape(entry_point)}\s?(?=\()", text):
        try:
            end = _closing(text, call.end())
            expression = _call(entry_point, _arguments(text[call.end() + 1 : end - 1], parameters))
            if call[2]:
                rounding = text[end : _closing(text, call.start(2) + len("round"))]
                if not re.fullmatch(r"(, *\d+)?\)", rounding):
                    continue
                expression = f"round({expression}{rounding}"
                end += len(rounding)
            gives = _GIVES.match(text, end)
            if gives:
                worked = _WORKED_SUM.match(text, gives.end())
                yield _assertion(expression, _literal(text, (worked or gives).end())[0])
            elif call[1] and (below := _NEXT_LINE.match(text, end)):
                silent = text.startswith(">>>", below.end())  # a doctest shows None as nothing
                yield _assertion(expression, None if silent else _literal(text, below.end())[0])
        except _NoLiteral:
            continue


def _from_labels(text: str, entry_point: str, parameters: list[str]) -> Iterator[str]:
    for pattern in _LABELLED:
        for found in pattern.finditer(text):
            try:
                arguments = []
                position = 0
                for _ in parameters:
                    label = re.compile(r"[\s,]*(?:\w+\s*[=:]\s*)?").match(found["given"], position)
                    value, position = _literal(found["given"], label.end() if label else position)
                    arguments.append(value)
                yield _assertion(_call(entry_point, arguments), _literal(text, found.end())[0])
            except _NoLiteral:
                continue


def _call(entry_point: str, arguments: list[Any]) -> str:
    return f"{entry_point}({', '.join(map(repr, arguments))})"


def _assertion(expression: str, expected: Any) -> str:
    if isinstance(expected, float):
        return f"assert abs({expression} - {expected!r}) < 1e-6"
    return f"assert {expression} == {expected!r}"


def _arguments(text: str, parameters: list[str]) -> list[Any]:
    # is_happy(abcd) is a string without its quotes, but tri(n) is a formula.
    if text.isalpha() and text not in parameters and not _SCALAR.fullmatch(text):
        return [text]
    return list(_literal(f"[{text}]", 0)[0])


def _closing(text: str, opening: int) -> int:
    depth = 0
    for token in _BRACKETS.finditer(text, opening, opening + _LONGEST_EXAMPLE):
        depth += (token[0] in "[({") - (token[0] in "])}")
        if depth == 0:
            return token.end()
    raise _NoLiteral


def _literal(text: str, start: int) -> tuple[Any, int]:
    if text.startswith(("[", "(", "{"), start):
        end = _closing(text, start)
    elif scalar := _SCALAR.match(text, start):
        end = scalar.end()
    else:
        raise _NoLiteral
    spelled = text[start:end]
    try:
        return literal(spelled.capitalize() if spelled.isalpha() else spelled), end
    except ValueError:
        raise _NoLiteral from None
