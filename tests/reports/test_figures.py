"""Figures that a reader would take at their word."""

import json
import re
import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import RIGHT, WRONG, diagnosis, doubling, prompt_of, run_upsolve, write_files, write_records
from served import html_at

from upsolve import api
from upsolve.calibration.measures import bin_of


def rows(sql):
    return sqlite3.connect("upsolve.db").execute(sql).fetchall()


def is_even(body):
    return int(re.search(r"Problem (\d+)", prompt_of(body))[1]) % 2 == 0


@given(st.integers(0, 1000))
def test_a_stated_number_is_in_the_bin_of_its_first_decimal(thousandths):
    assert bin_of(np.array([float(f"{thousandths / 1000:.3f}")]))[0] == min(thousandths // 100, 9)


@pytest.mark.slow
def test_a_stated_six_tenths_opens_its_own_bin_everywhere(models):
    models.add("gen", lambda body: RIGHT if "Verdict" in prompt_of(body) and is_even(body) else WRONG)
    models.add("critic", lambda body: diagnosis(confidence=0.5 if is_even(body) else 0.6))
    api.solve(write_records(map(doubling, range(4))), generator="gen", critics=["critic"], rounds=1, reasks=0)
    (critic,) = api.report()["critics"]
    assert (critic["ece"], [part["bin"] for part in critic["reliability"]]) == (pytest.approx(0.55), [5, 6])
    assert rows("select bin, avg(fixed) from diagnosis_details group by 1") == [(5, 1), (6, 0)]
    assert "bin=6" in html_at("/critics")
    # It had no record to be fitted to, and then it has.
    assert critic["calibrated_ece"] is None
    api.solve("problems.jsonl", generator="gen", critics=["critic"], rounds=1, reasks=0, seed=1)
    assert api.report()["critics"][0]["calibrated_ece"] > 0


@pytest.mark.slow
def test_a_rate_shows_its_own_denominator(models):
    models.add("gen", lambda body: WRONG if "Problem 0" in prompt_of(body) else RIGHT)
    api.solve(write_records(map(doubling, range(4))), generator="gen", critics=["evidence"], rounds=3, reasks=0)
    report = run_upsolve("report").stdout
    assert re.search(r"error repetition +100\.0% \[.*\] n = 3", report)
    assert "not by usefulness" in report


@pytest.mark.slow
def test_critics_have_one_ranking_and_each_diagnosis_counts_once(models):
    def generator(body):
        helped, harmed = ("Sound" in prompt_of(body)), ("Useless" in prompt_of(body))
        return RIGHT if "Verdict" in prompt_of(body) and (helped or (is_even(body) and not harmed)) else WRONG

    models.add("gen", generator)
    models.add("frank", lambda body: diagnosis("Useless.", 0.0))
    models.add("helpful", lambda body: diagnosis("Sound.", 0.5))
    api.solve(write_records(map(doubling, range(32))), generator="gen", rounds=0, reasks=0)
    api.compare_critics(critics=["helpful"])
    text = run_upsolve("critics", "compare", "--critic", "frank", "--critic", "helpful").stdout
    study = api.report()["study"]
    ranks = [(row["critic"], row["rank"]) for row in study["critics"]]
    assert ranks == [("helpful", 1), ("frank", 3)]
    assert (len(re.findall(r"\brank\b", text)), "< 0.001" in text) == (1, True)
    assert re.search(r"1 +helpful .* 50\.0% \[.*\] .* 0\.250", text)
    assert [row["critic"] for row in api.report(1)["leaderboard"]] == ["helpful", "none", "frank"]

    critics = html_at("/critics")
    assert re.findall(r"<tr><td>(\d)</td><td>(\w+)", critics) == [("1", "helpful"), ("2", "none"), ("3", "frank")]
    assert "Reliability: helpful (n = 32)" in critics
    assert re.search(
        r">helpful</a></td><td>32</td><td>100\.0% [^<]*</td><td>-50\.0%</td><td>0\.500</td><td>0\.250<", critics
    )
    assert rows("select count(*) from diagnosis_details where critic = 'helpful' and not repeated") == [(32,)]
    api.solve("problems.jsonl", generator="gen", critics=["helpful"], rounds=0)
    folds = json.loads(rows("select settings from runs")[-1][0])["calibration"]["folds"]
    assert sum(fold["cases"] for fold in folds) == 32 * 4


@pytest.mark.slow
def test_a_program_that_fix_knows_to_be_wrong_is_a_success_nowhere(models):
    files = {"statement.md": "Print twice n.", "sample.in": "2", "sample.ans": "4", "1.in": "0", "1.ans": "0"}
    write_files("p", files)
    write_files(".", {"my.py": "print(int(input()) ** 2)\n", "in.txt": "3", "out.txt": "6"})
    models.add("gen", ["```python\nn = int(input())\nprint(n * n)\n```"])
    options = ("--failing-input", "in.txt", "--expected", "out.txt", "--generator", "gen", "--rounds", 1)
    done = run_upsolve("fix", "p", "my.py", *options)
    assert ("Not fixed" in done.stdout, "AC" in done.stderr) == (True, False)
    assert (api.show()["solved"], api.show()["results"][0]["verdicts"]) == (0, ["WA", "WA"])
    assert (api.report()["critics"][0]["hit_rate"], rows("select fixed from diagnosis_details")) == (0, [(0,)])
    assert api.export(format="solutions", out="solved").written == 0
    assert ("known to be wrong" in html_at("/solves/1"), api.replay().differences) == (True, 0)


@pytest.mark.slow
def test_the_tests_that_were_not_run_are_not_counted_as_failed():
    write_files("p", {f"{n}.{suffix}": str(n) for n in range(1, 19) for suffix in ("in", "ans")})
    write_files(".", {"a.py": "print(min(6, int(input())))"})
    assert "failed test 7; 11 not run" in run_upsolve("judge", "p", "--source", "a.py").stdout
