"""What can be read off a failure without a model: its values, and lines worth suspecting."""

import ast
import functools
import re
from dataclasses import dataclass
from typing import Any

from pyflakes import checker, messages

from upsolve.judge.disclosure import Brief, Feedback
from upsolve.judge.probes.inspection import Inspection
from upsolve.judge.verdict import TestResult
from upsolve.problems.languages import syntax_of
from upsolve.problems.syntax import definitions, literal, names_in, try_parse
from upsolve.text import last_line

UNKNOWN: Any = object()
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_PLACEHOLDER = re.compile(r"%[-+ #\d.*]*[hlL]*[a-zA-Z]|\{[^{}]*\}|\\.")
# Braces, a block comment's lines, and the return that closes C's main.
_INERT = re.compile(r"[\s{}]*(?:/\*.*|\* .*|\*/|return 0;[\s}]*)?")


@dataclass(frozen=True)
class Clues:
    brief: Brief
    code: str
    feedback: Feedback
    inspection: Inspection = Inspection()

    @property
    def failure(self) -> TestResult:
        return self.feedback.failures[0]

    @property
    def error(self) -> str:
        return self.failure.error or ""

    @property
    def sanitizer(self) -> str:
        return self.failure.sanitizer or self.inspection.sanitizer or ""

    @property
    def last_error_line(self) -> str:
        return last_line(self.error)[:200]

    @functools.cached_property
    def tree(self) -> ast.Module | None:
        if syntax_of(self.brief.language) == "python":
            return try_parse(self.code)
        return None

    @functools.cached_property
    def expected(self) -> Any:
        return self._value(self.failure.expected)

    @functools.cached_property
    def actual(self) -> Any:
        return self._value(self.failure.actual)

    @property
    def comparable(self) -> bool:
        return self.failure.status == "WA" and self.expected is not UNKNOWN and self.actual is not UNKNOWN

    @property
    def input_is_trivial(self) -> bool:
        given = self.failure.input or ""
        if self.brief.entry_point:
            return bool(re.search(r"\[\]|''|\(\(\)|\{\}|\((?:-\d+|[01])[,)]|\(\[[^,\[\]]*\]\)", given))
        return given.split()[:1] in (["0"], ["1"])

    def _value(self, text: str | None) -> Any:
        if text is None:
            return UNKNOWN
        if not self.brief.entry_point:
            tokens = [_literal(token, token) for token in text.split()]
            if len(tokens) == 1:
                return tokens[0]
            return tokens
        return _literal(text, UNKNOWN)

    def reported_lines(self) -> tuple[int, ...]:
        """Return the submission's lines that a traceback, compiler or sanitizer names, the likeliest first."""
        python = re.findall(r'File "(?:solution|main)\.py", line (\d+)', self.error)[::-1]
        others = re.findall(r"\b(?:main\.\w+|\w+\.java)[:(](\d+)", f"{self.sanitizer}\n{self.error}")
        return tuple(dict.fromkeys(map(int, python or others)))[:3]

    def lines_like(self, *patterns: str) -> tuple[int, ...]:
        """Return the lines of real code that match, those of earlier patterns first."""
        found = (n for pattern in patterns for n, line in self.code_lines.items() if re.search(pattern, line))
        return tuple(dict.fromkeys(found))

    def lines_that_print_unwanted_text(self) -> dict[int, str]:
        """Map each line to the text in its strings that is in the output and nowhere in the expected answer."""
        actual = self.failure.actual or ""
        expected = self.failure.expected or ""
        # An answer of one word, such as NO for YES, is the fault of a condition and not of the line that prints it.
        if len(actual.split()) <= len(expected.split()) or "…[" in expected:
            return {}
        # So is another word in its place, even where more output follows it.
        ours, theirs = (text.strip().partition("\n")[0].strip() for text in (actual, expected))
        if ours.isalpha() and theirs.isalpha() and theirs not in actual:
            return {}
        found = {}
        for number, line in enumerate(self.code.split("\n"), start=1):
            pieces = [piece.strip() for text in _STRING.findall(line[:300]) for piece in _PLACEHOLDER.split(text[1:-1])]
            unwanted = [piece for piece in pieces if piece in actual and piece not in expected]
            if unwanted and number in self.code_lines:
                found[number] = max(unwanted, key=len)
        return dict(sorted(found.items(), key=lambda item: -len(item[1])))

    @functools.cached_property
    def _nodes(self) -> list[ast.AST]:
        if self.tree is None:
            return []
        return list(ast.walk(self.tree))

    @functools.cached_property
    def code_lines(self) -> dict[int, str]:
        """Return the lines that could hold a fault. Strings are emptied, so that a "%d" is not taken for arithmetic."""
        lines = {number: line[:300] for number, line in enumerate(self.code.split("\n"), start=1)}
        lines = {number: _STRING.sub('""', line) for number, line in lines.items() if not _INERT.fullmatch(line)}
        for node in self._nodes:
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                for number in range(node.lineno, (node.end_lineno or 0) + 1):
                    lines.pop(number, None)
        return {n: line for n, line in lines.items() if not re.match(r"\s*(#|//|def |import |from |using )", line)}

    def undefined_names(self) -> list[tuple[str, int]]:
        prelude = try_parse(self.brief.prelude)
        if self.tree is None or prelude is None or "import *" in self.brief.prelude + self.code:
            return []
        imported = [a.asname or a.name for n in prelude.body for a in getattr(n, "names", ())]
        known = {*definitions(prelude), *imported, *names_in(prelude)}
        try:
            found = checker.Checker(self.tree, builtins=known).messages
        except RecursionError:
            return []
        return [(m.message_args[0], m.lineno) for m in found if isinstance(m, messages.UndefinedName)]

    def stuck_loops(self) -> tuple[int, ...]:
        """Return the lines of `while` loops that have no way out and never touch what their condition reads."""
        stuck = []
        for loop in self._nodes:
            if isinstance(loop, ast.While):
                inner = [node for statement in loop.body for node in ast.walk(statement)]
                changed = {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
                changed |= {name for n in inner if isinstance(n, ast.Attribute | ast.Delete) for name in names_in(n)}
                if not changed & names_in(loop.test) and not any(isinstance(n, ast.Break | ast.Return) for n in inner):
                    stuck.append(loop.lineno)
        return tuple(stuck)


def _literal(text: str, otherwise: Any) -> Any:
    try:
        return literal(text)
    except ValueError:
        return otherwise
