"""What a replay holds against a slow program."""

import sqlite3

from scripted import doubling, write_records

from upsolve import api


def test_a_timeout_may_pass_another_number_of_tests_but_not_become_another_verdict(models):
    models.add("gen", lambda body: "```python\ndef double(x):\n    while True:\n        pass\n```")
    api.solve(api.ProblemSet(write_records([doubling()]), time_limit=0.1), generator="gen", rounds=0)
    db = sqlite3.connect("upsolve.db", isolation_level=None)
    db.execute("update attempts set verdict = json_set(verdict, '$.passed', 1)")
    assert api.replay().differences == 0
    db.execute("update attempts set verdict = replace(verdict, 'TLE', 'MLE')")
    assert api.replay().changed_verdicts == 1
