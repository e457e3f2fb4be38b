"""A repair that is a program already judged is asked for again."""

import json
import sqlite3
from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, Refusal, code, diagnosis, doubling, prompt_of, run_upsolve, write_records

from upsolve import api

COMMENTED = code("x + 1  # surely right")
RENAMED = WRONG.replace("x", "y")


def solve(**options):
    return api.solve(write_records([doubling()]), generator="gen", **{"critics": ["evidence"]} | options)


def rows(sql, db="upsolve.db"):
    return sqlite3.connect(db).execute(sql).fetchall()


def test_a_repeat_is_kept_and_counted_but_not_submitted(models):
    models.add("gen", [WRONG, WRONG, COMMENTED, RIGHT])
    summary = solve(rounds=1)
    assert (summary.results[0].verdicts, summary.withheld_repeats, summary.calls) == (["WA", "AC"], 2, 4)
    assert rows("select round, same_as, repeat from withheld") == [(1, 0, "identical"), (1, 0, "cosmetic")]
    report = api.report()
    assert (report["error_repetition"], report["cosmetic_edit"]) == pytest.approx((1, 2 / 3))
    assert (report["repeats_per_failed_problem"], report["solve_rate"]) == (2, 1)
    shown = run_upsolve("show", "--id", "Double/0").stdout
    assert "Not submitted: The repeat is identical. (the program of round 0 again" in shown
    assert api.replay().differences == 0


def test_it_is_asked_again_hotter_with_another_seed_and_the_same_advice(models):
    models.add("gen", [WRONG, WRONG, RIGHT], temperature=0.1)
    models.add("critic", [diagnosis("It adds one.")])
    solve(critics=["critic"])
    first, repair, again = (body for body in models.requests if body["model"] == "gen")
    assert (first["temperature"], again["temperature"]) == (0.1, 1)
    assert again["seed"] != repair["seed"]
    assert "It adds one." in prompt_of(again)
    assert ["different approach" in prompt_of(body) for body in (repair, again)] == [False, True]
    assert ["return x + 1" in prompt_of(body) for body in (repair, again)] == [True, False]


def test_a_stateless_generator_is_not_told_why_it_is_asked_again(models):
    models.add("gen", [WRONG, WRONG, RIGHT])
    assert solve(stateless=True).solved == 1
    assert models.prompts()[1] == models.prompts()[2]


def test_after_the_last_reask_the_repeat_uses_up_its_round(models):
    models.add("gen", lambda body: WRONG)
    summary = solve(rounds=2, reasks=2)
    assert (summary.attempts, summary.withheld_repeats, summary.calls) == (3, 4, 7)
    assert api.report()["repeats_per_failed_problem"] == 6


def test_a_renaming_is_submitted_since_it_can_fix_a_bug(models):
    models.add("gen", [WRONG, RENAMED])
    assert (solve(rounds=1).withheld_repeats, rows("select repeat from attempts")) == (0, [(None,), ("cosmetic",)])


@pytest.mark.parametrize(
    "options",
    [{"prompt_set": "classic", "reasks": 0}, {"strategy": "self-repair"}, {"strategy": "self-repair:explain"}],
)
def test_classic_and_published_loops_submit_repeats_in_one_conversation(models, options):
    models.add("gen", lambda body: WRONG)
    summary = solve(rounds=2, **options)
    assert (summary.attempts, summary.calls, summary.withheld_repeats) == (3, 3, 0)
    assert [len(body["messages"]) for body in models.requests] == [1, 3, 5]


def test_a_stop_between_two_asks_resumes_with_the_second(models):
    models.add("gen", [WRONG, WRONG, Refusal(500, "down"), RIGHT])
    assert solve().errors == 1
    summary = api.resume()
    assert (summary.solved, summary.withheld_repeats, len(models.requests)) == (1, 1, 4)


def test_a_diagnosis_is_scored_once_by_the_attempt_that_was_submitted(models):
    models.add("gen", [WRONG, WRONG, WRONG, RIGHT, RIGHT])
    solve()
    assert rows("select fixed, sample from outcomes join calls on calls.id = origin") == [(1, 2)]
    assert api.report()["critics"][0]["n"] == 1


def test_forks_and_merges_keep_withheld_repeats(models):
    models.add("gen", [WRONG, WRONG, code("0"), code("1"), RIGHT])
    solve(rounds=2)
    assert api.fork(from_round=1).results[0].verdicts == ["WA", "WA", "AC"]
    assert (api.replay().differences, len(models.requests)) == (0, 5)
    api.merge(["upsolve.db"], db="merged.db")
    assert rows("select * from withheld", "merged.db") == rows("select * from withheld")
    assert len(rows("select * from withheld")) == 2


@pytest.mark.slow
def test_the_prompt_sets_are_calibrated_apart(models):
    models.add("gen", lambda body: RIGHT if "Verdict" in prompt_of(body) else WRONG)
    problems = write_records(map(doubling, range(12)))
    for prompt_set in ("classic", "compact", "classic"):
        api.solve(problems, generator="gen", critics=["evidence"], prompt_set=prompt_set)
    fitted = [bool(json.loads(settings)["calibration"]["folds"]) for (settings,) in rows("select settings from runs")]
    assert fitted == [False, False, True]


def test_the_options_are_checked():
    write_records([doubling()])
    assert "reasks must be from 0 to 20" in run_upsolve("solve", "problems.jsonl", "--reasks", 99).stderr
    Path("e.toml").write_text('generators = ["local"]\nprompt_set = "short"')
    with pytest.raises(api.InputError, match="e.toml: unknown prompt set 'short'"):
        api.estimate("e.toml")
