import itertools
import re
import sqlite3
from pathlib import Path

import pytest
from scripted import (
    RIGHT,
    WRONG,
    Refusal,
    code,
    diagnosis,
    doubling,
    prompt_of,
    records_in,
    run_upsolve,
    write_records,
)
from served import html_at

from upsolve import api
from upsolve.db.connection import Database
from upsolve.errors import UpsolveError
from upsolve.reports.tables import headline
from upsolve.strategies.auto.lessons import lessons_for
from upsolve.trace.runs import find_run, solves_of


def fixed_only_by(wanted):
    """A generator that is wrong in a new way every time, but for one kind of step."""
    numbers = itertools.count(3)

    def reply(body):
        prompt = prompt_of(body)
        if "It adds." in prompt.rpartition("Verdict")[2]:
            step = "advised"
        elif "Verdict" in prompt:
            step = "repair"
        else:
            step = "fresh" if body["temperature"] == 0.8 else "first"
        return RIGHT if step == wanted else code(f"x + {next(numbers)}")

    return reply


def solve(problems, **options):
    options = {"strategy": "auto", "critics": ["sage"], "rounds": 1, "workers": 1} | options
    return api.solve(write_records(map(doubling, problems)), generator="gen", **options)


def lessons(run, solve=0):
    with Database("upsolve.db") as db:
        found = find_run(db, run)
        own = solves_of(db, found)[solve]
        return lessons_for(db, found, own.problem_id, own.problem_hash)


@pytest.fixture(autouse=True)
def sage(models):
    models.add("sage", lambda body: diagnosis(), family="other")


@pytest.mark.slow
@pytest.mark.parametrize("wanted", ["fresh", "repair", "advised"])
def test_it_learns_within_a_run_which_step_pays_and_replays_exactly(models, wanted):
    models.add("gen", fixed_only_by(wanted))
    summary = solve(range(25))
    assert [result.outcome for result in summary.results[-8:]] == ["solved"] * 8
    asked = len(models.requests)
    assert (api.replay().differences, len(models.requests)) == (0, asked)
    rates = sorted(row["fixed"] for row in api.report()["steps"])
    assert rates[-1] == 1 and not any(rates[:-1])
    api.export(out="repairs.jsonl", format="repairs")
    assert len(records_in(Path("repairs.jsonl"))) == (0 if wanted == "fresh" else summary.solved)


@pytest.mark.slow
def test_a_critic_that_did_harm_in_a_comparison_is_not_asked_and_every_place_says_why(models):
    models.add("gen", fixed_only_by("repair"))
    solve(range(30), strategy="basic", critics=["none"])
    api.compare_critics(critics=["sage"])
    asked = len(models.prompts("sage"))
    solve(range(30, 35))
    assert len(models.prompts("sage")) == asked == 30
    (note,) = api.report()["notes"]
    assert re.fullmatch(r"The critic sage does harm: .* It was asked about 0 of the last 5 failures\.", note)
    reason = r"tokens\).*?; in place of .*?asking sage \(\d+% for \d+ tokens"
    assert re.search(reason, " ".join(run_upsolve("show", "--id", "Double/30").stdout.split()))
    ((last,),) = sqlite3.connect("upsolve.db").execute("select max(id) from solves")
    assert len(re.findall(reason, html_at(f"/solves/{last}"))) == 1


@pytest.mark.slow
def test_it_learns_nothing_from_its_own_problem_another_generator_or_hidden_tests(models):
    passes_the_example = code("x + 2")
    for name in ("gen", "another"):
        models.add(name, lambda body: passes_the_example if "Verdict" in prompt_of(body) else WRONG)
    assert solve(range(3), strategy="repair", feedback="visible").solved == 0
    solve(range(3, 6), strategy="repair")
    api.solve("problems.jsonl", generator="another", feedback="visible")
    run = solve([0], feedback="visible").run
    assert [(lesson.step, lesson.passed) for lesson in lessons(run)] == [(lessons(run)[0].step, True)] * 2
    assert lessons(run)[0].step.critic == "sage"


@pytest.mark.slow
def test_it_learns_from_the_failed_steps_of_a_solve_that_is_not_finished(models):
    models.add("gen", [WRONG, code("x + 3"), Refusal(500, "down"), RIGHT, RIGHT])
    assert [result.outcome for result in solve([0, 1], critics=["none"], rounds=3).results] == ["error", "solved"]
    assert [lesson.passed for lesson in lessons(1, solve=1)] == [False]
    api.resume()
    assert [lesson.passed for lesson in lessons(1, solve=1)] == [False, True]


def test_the_runs_of_an_experiment_do_not_teach_each_other(models):
    models.add("gen", fixed_only_by("advised"))
    write_records(map(doubling, range(4)))
    design = 'problems = "problems.jsonl"\ngenerator = "gen"\ncritics = "sage"\nrounds = 1\n'
    Path("study.toml").write_text(design + 'strategy = ["repair", "auto"]')
    report = api.experiment("study.toml")
    assert len(lessons(2)) == 3
    assert {row["cell"] for row in report["study"]["steps"]} == {"auto"}
    assert not any("harm" in line for line in headline(report))


@pytest.mark.slow
def test_a_decision_survives_an_outage_whatever_is_learnt_meanwhile(models):
    replies = iter([WRONG])
    models.add("gen", lambda body: next(replies, Refusal(402, "Insufficient Balance")))
    with pytest.raises(UpsolveError, match="credit"):
        solve([0])
    decided = api.show(1, problem="Double/0")["solves"][0]["rounds"][0]
    wanted = models.prompts("gen")[-1]
    models.scripts["gen"] = fixed_only_by("repair" if decided["choice"]["followed"] else "advised")
    solve(range(1, 20))
    api.resume(1)
    assert models.prompts("gen")[-1] == wanted
    assert api.show(1, problem="Double/0")["solves"][0]["rounds"][0] == decided


def test_it_fills_a_token_budget_and_can_be_forked(models):
    models.add("gen", fixed_only_by("nothing"))
    (result,) = solve([0], critics=["none"], rounds=None, token_budget=1200).results
    assert len(result.verdicts) == 10
    for changes in ({"critics": ["sage"]}, {"generator": "gen"}):
        api.fork(1, from_round=2, rounds=4, **changes)
        assert api.replay().differences == 0


def test_it_takes_a_patch_before_it_spends_tokens_and_goes_on_where_there_is_none(models):
    models.add("gen", [code("x * 3"), code("None"), RIGHT])
    assert solve(range(2), critics=["search"], token_budget=1000).solved == 2
    patched = sqlite3.connect("upsolve.db").execute("select patched_by from attempts where round = 1 order by id")
    assert patched.fetchall() == [("search",), (None,)]
    assert "Next: the patch of search" in run_upsolve("show", "--id", 0).stdout
    assert api.replay().differences == 0
