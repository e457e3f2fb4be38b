"""Parsing other people's Python."""

import ast
import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from upsolve.problems.syntax import literal, parse

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_a_literal_is_read_back_from_its_repr(value):
    assert literal(f" {value!r}\n") == value


@pytest.mark.parametrize(
    "text", ["", "inf", "x = 1", "1\n2", "f(1)", "{[]: 1}", "[1,", "\0", "[" * 999, "-" * 9999 + "1"]
)
def test_anything_else_is_no_literal(text):
    with pytest.raises(ValueError, match="not a Python literal"):
        literal(text)


def test_parsing_survives_other_code_that_parses_during_a_collection():
    """A thread that prints a traceback does so, and before Python 3.11.8 the two trees share a count of their depth."""
    text = repr([[number] for number in range(2000)])

    def interfere(*_):
        ast.parse("1")

    gc.callbacks.append(interfere)
    try:
        assert len(parse(text).body[0].value.elts) == len(literal(text)) == 2000
    finally:
        gc.callbacks.remove(interfere)
    assert gc.isenabled()
