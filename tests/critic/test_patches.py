"""A critic's patch is the next attempt, whoever the critic is."""

import re
import sqlite3
from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, code, diagnosis, doubling, repairing, run_upsolve, write_records

from upsolve import api

PATCH = "def double(x):\n    return x * 2"


def patcher(case):
    return api.Diagnosis("It adds.", "Multiply.", confidence=0.9, patch=PATCH)


def rows(sql):
    return sqlite3.connect("upsolve.db").execute(sql).fetchall()


@pytest.fixture(autouse=True)
def _problems_and_samples():
    write_records(map(doubling, range(2)))
    samples = [
        {"task_id": "Double/0", "completion": "    return x * 3"},
        {"task_id": "Double/1", "completion": "    pass"},
    ]
    write_records(samples, "samples.jsonl")


def test_a_patch_is_judged_with_no_call_is_recorded_as_the_critics_and_replays(models):
    models.add("gen", lambda body: WRONG)
    assert api.solve("problems.jsonl", generator="gen", critics=[patcher]).solved == 2
    assert len(models.requests) == 2
    assert rows("select distinct round, patched_by from attempts order by 1") == [(0, None), (1, "patcher()")]
    assert re.search(r"Round 1\n.*Attempt: AC.*is the patch of patcher\(\)", run_upsolve("show", "--id", "0").stdout)
    assert (api.replay().attempts, api.replay().differences) == (4, 0)


def test_a_run_that_stops_between_a_patch_and_its_verdict_resumes_without_the_critic(models):
    models.add("gen", lambda body: WRONG)
    api.solve("problems.jsonl", generator="gen", critics=["search"], rounds=1)
    with sqlite3.connect("upsolve.db") as trace:
        trace.executescript(
            "delete from outcomes; delete from attempts where round = 1; update solves set outcome = null"
        )
        trace.execute("update diagnoses set patch = ?", [PATCH])
    assert api.resume().solved == 2
    assert rows("select distinct code, patched_by from attempts where round = 1") == [(PATCH, "search")]


def test_the_same_patch_in_a_later_run_counts_once_for_calibration(models):
    models.add("gen", lambda body: WRONG)
    for _ in range(3):
        api.solve("problems.jsonl", generator="gen", critics=["search"], rounds=1)
    assert rows("select run_id, total(repeated) from outcomes group by 1") == [(1, 0), (2, 2), (3, 2)]
    assert rows(
        "select max(value ->> 'cases') from runs, json_each(settings, '$.calibration.folds') where runs.id = 3"
    ) == [(2,)]


@pytest.mark.parametrize(("confidence", "followed"), [(0.8, '["patcher()"]'), (0.95, '["critic"]')])
def test_a_patch_is_never_merged_with_advice(models, confidence, followed):
    models.add("gen", repairing)
    models.add("critic", lambda body: diagnosis(confidence=confidence, patch="not a program"))
    api.solve("problems.jsonl", generator="gen", critics=[patcher, "critic"], policy="merge", explore=0)
    assert rows("select distinct followed from choices") == [(followed,)]
    assert rows("select distinct status from attempts where round") == [("AC",)]


def test_with_no_generator_a_solve_ends_where_no_patch_is_found():
    def sure_but_only_advising(case):
        return api.Diagnosis("It adds.", "Multiply.", confidence=0.99)

    critics = ["search", sure_but_only_advising]
    summary = api.solve("problems.jsonl", samples="samples.jsonl", generator="none", critics=critics, explore=1)
    assert [(one.outcome, one.verdicts) for one in summary.results] == [("solved", ["WA", "AC"]), ("unsolved", ["WA"])]
    assert api.replay().differences == 0


def test_critics_are_compared_with_no_generator():
    api.import_samples("problems.jsonl", samples="samples.jsonl")
    board = api.compare_critics(generator="none", critics=["search", patcher])["study"]["leaderboard"]
    assert {row["critic"]: (row["n"], row["lift"]) for row in board} == {
        "none": (2, 0),
        "search": (2, 0.5),
        "patcher()": (2, 1),
    }


def test_where_search_finds_nothing_the_generator_repairs(models):
    models.add("gen", [RIGHT])
    assert api.solve("problems.jsonl", samples="samples.jsonl", generator="gen", critics=["search"]).solved == 2
    assert len(models.requests) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"critics": ["search"], "samples": None}, "no first attempt"),
        ({"critics": ["evidence"]}, "only a patch can repair; pass --critic search"),
        ({"critics": ["search", "local-critic"]}, "advice of local-critic; leave that critic out"),
        ({"critics": ["search"], "strategy": "auto"}, "the strategy auto needs a model"),
    ],
)
def test_a_run_that_could_repair_nothing_without_a_generator_is_refused(options, message):
    with pytest.raises(api.InputError, match=message):
        api.solve("problems.jsonl", generator="none", **{"samples": "samples.jsonl"} | options)


def test_solve_tries_a_patch_by_default_and_an_experiment_leaves_repairs_to_the_generator(models):
    models.add("gen", lambda body: code("3 * x"))
    write_records([doubling()])
    assert (api.solve("problems.jsonl", generator="gen", explore=0).solved, len(models.requests)) == (1, 1)
    Path("e.toml").write_text('problems = "problems.jsonl"\ngenerator = "gen"\nreasks = 0')
    (cell,) = api.experiment("e.toml")["study"]["cells"]
    assert (cell["solve_rate"], rows("select count(*) from attempts where patched_by = 'search'")) == (0, [(1,)])


def test_search_is_refused_by_a_strategy_that_asks_no_critic():
    with pytest.raises(api.InputError, match="asks no critic, so search would go unused"):
        api.solve(write_records([doubling()]), strategy="resample", critics=["search"])


def test_a_completion_that_restates_the_function_is_shown_once():
    write_records([{"task_id": "Double/0", "completion": "\ndef double(x):\n    return x\n"}], "samples.jsonl")
    seen = []
    api.solve(
        "problems.jsonl", samples="samples.jsonl", generator="none", critics=[lambda case: seen.append(case.code)]
    )
    assert [code.count("def double") for code in seen] == [1]
