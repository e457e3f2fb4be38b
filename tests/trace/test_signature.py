"""Which wrong answers count as the same mistake."""

import sqlite3

import pytest
from scripted import doubling, write_records

from upsolve import api
from upsolve.judge import verdict
from upsolve.trace.signature import signature


def signature_of(output):
    return signature(verdict.Verdict((verdict.TestResult(1, "WA", visible=True, actual=output),), 0, 1))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("<map object at 0x7fb9da3b6b90>", "<map object at 0x7f01c2a4e110>", True),
        ("0x7ffc5e1b2a30 3\n", "0x7ffd09aa41f0 3", True),
        ("0xc000012345", "0xc0000a6010", True),
        ("<map object at 0x7fb9da3b6b90>", "<zip object at 0x7fb9da3b6b90>", False),
        ("0xffffffff", "0xfffffffe", False),
    ],
)
def test_a_memory_address_is_no_part_of_the_mistake(first, second, same):
    assert (signature_of(first) == signature_of(second)) == same


def test_a_function_that_returns_an_iterator_replays_wherever_it_lay_in_memory(models):
    models.add("gen", lambda body: "```python\ndef double(x):\n    return (x for _ in range(2))\n```")
    api.solve(write_records([doubling()]), generator="gen", rounds=0)
    db = sqlite3.connect("upsolve.db", isolation_level=None)
    ((shown,),) = db.execute("select json_extract(verdict, '$.tests[0].actual') from attempts")
    assert " object at 0x" in shown
    elsewhere = f"{shown.partition('0x')[0]}0x7f0000000010>"
    db.execute("update attempts set verdict = json_set(verdict, '$.tests[0].actual', ?)", [elsewhere])
    assert api.replay().differences == 0
