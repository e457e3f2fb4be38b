"""The built-in comparisons of a program's output with the answer."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from upsolve.errors import JudgeError

_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_TOLERANCES = {
    "float_tolerance": ("absolute", "relative"),
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
}


@dataclass(frozen=True)
class _Rules:
    ignore_case: bool = False
    exact_spaces: bool = False
    absolute: float | None = None
    relative: float | None = None


def difference(kind: str, flags: Sequence[str], output: bytes, answer: bytes) -> str | None:
    """Where the output first goes wrong, or None if it is right. `flags` are Kattis's default validator's."""
    output = output.replace(b"\r\n", b"\n")
    rules = _rules(flags)
    if kind == "exact":
        lines = zip_longest(output.removesuffix(b"\n").split(b"\n"), answer.removesuffix(b"\n").split(b"\n"))
        return next((_describe("line", n, *pair) for n, pair in enumerate(lines, 1) if pair[0] != pair[1]), None)
    if output == answer:
        return None
    ours, theirs = (re.findall(rb"\s+|\S+", text) if rules.exact_spaces else text.split() for text in (output, answer))
    if ours == theirs:
        return None
    for number, (actual, expected) in enumerate(zip_longest(ours, theirs), start=1):
        if actual != expected and (actual is None or expected is None or not _alike(actual, expected, rules)):
            return _describe("token", number, actual, expected)
    return None


def _rules(flags: Sequence[str]) -> _Rules:
    tolerances: dict[str, float] = {}
    ignore_case = False
    words = iter(flags)
    for word in words:
        if word in _TOLERANCES:
            if not _NUMBER.fullmatch((value := next(words, "")).encode()):
                raise JudgeError(f"the checker flag {word} needs a number")
            tolerances |= dict.fromkeys(_TOLERANCES[word], float(value))
        elif word in ("case_insensitive", "case_sensitive"):
            ignore_case = word == "case_insensitive"
        elif word != "space_change_sensitive":
            raise JudgeError(f"the built-in checker does not know the flag {word!r}")
    return _Rules(ignore_case, "space_change_sensitive" in flags, **tolerances)


def _alike(actual: bytes, expected: bytes, rules: _Rules) -> bool:
    if (rules.absolute, rules.relative) != (None, None) and _NUMBER.fullmatch(expected) and _NUMBER.fullmatch(actual):
        error, size = abs(float(actual) - float(expected)), abs(float(expected))
        return math.isfinite(error) and error <= max(rules.absolute or 0, (rules.relative or 0) * size)
    return rules.ignore_case and actual.lower() == expected.lower()


def _describe(unit: str, number: int, actual: bytes | None, expected: bytes | None) -> str:
    got, wanted = ("nothing" if t is None else repr(t[:60].decode(errors="replace")) for t in (actual, expected))
    return f"{unit} {number}: expected {wanted}, got {got}"
