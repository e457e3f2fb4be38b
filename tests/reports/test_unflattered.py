"""A solve that goes badly is never left out of a rate."""

from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, Refusal, doubling, prompt_of, records_in, repairing, write_records

from upsolve import api
from upsolve.reports.charts import charts_of

ALL_REASONING = ("", "length")
TOO_LONG = Refusal(400, "This model's maximum context length is 4096 tokens")


def solve(models, script, count=4, **options):
    models.add("gen", lambda body: script(prompt_of(body)))
    options = {"rounds": 1, "critics": ["evidence"]} | options
    return api.solve(write_records(map(doubling, range(count))), generator="gen", **options)


@pytest.mark.slow
def test_a_models_own_failure_is_an_unsolved_problem(models):
    first_attempts = [RIGHT, ALL_REASONING, TOO_LONG, WRONG, WRONG]
    repairs = [None, ALL_REASONING, TOO_LONG, ALL_REASONING, TOO_LONG]

    def script(prompt):
        replies = repairs if "Verdict" in prompt else first_attempts
        return replies[int(prompt.partition("Problem ")[2][0])]

    summary = solve(models, script, count=5)
    assert (summary.solved, summary.errors) == (1, 0)
    report = api.report()
    assert (report["pass_at_1"], report["solve_rate"]) == (0.2, 0.2)
    assert (api.replay().differences, api.export(out="samples.jsonl").written) == (0, 5)


def test_a_solve_that_meets_an_outage_counts_for_the_rounds_that_it_finished(models, tmp_path):
    repairs = {1: RIGHT, 2: WRONG, 3: Refusal(500, "down"), 4: Refusal(500, "down")}

    def script(prompt):
        number = int(prompt.partition("Problem ")[2][0])
        if number == 0:
            return RIGHT
        return repairs[number] if "Verdict" in prompt else WRONG

    assert solve(models, script, count=5, reasks=0).errors == 2
    report = api.report()
    # One in five passes at once, and of the two repairs that were made, one passes.
    assert (report["pass_at_1"], report["pass_at_k"]["1"], report["n"]) == (0.2, 0.2, 5)
    assert report["solve_rate"] == pytest.approx(0.2 + 0.8 / 2)
    api.export(out="first.jsonl", attempt="first")
    assert len(records_in(tmp_path / "first.jsonl")) == 5


@pytest.mark.slow
def test_a_cell_whose_every_solve_met_an_outage_is_charted_by_round_alone(models):
    models.add("gen", repairing)
    models.add("down", lambda body: Refusal(500, "down") if "Verdict" in prompt_of(body) else WRONG)
    write_records([doubling()])
    Path("e.toml").write_text('problems = "problems.jsonl"\ngenerators = ["gen", "down"]\ntoken_budget = 1000')
    assert {chart.title: list(chart.series) for chart in charts_of(api.experiment("e.toml")) if not chart.diagonal} == {
        "Solve rate by round": ["gen", "down"],
        "Solve rate by tokens": ["gen"],
        "Cost against accuracy": ["gen"],
    }


@pytest.mark.slow
def test_a_critic_that_cannot_take_the_case_abstains(models):
    models.add("critic", lambda body: TOO_LONG, family="other")
    assert solve(models, lambda prompt: RIGHT if "Verdict" in prompt else WRONG, critics=["critic"]).solved == 4
