"""Named arms, the comparisons planned among them, and critics compared within an experiment."""

import csv
import re
from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, diagnosis, doubling, prompt_of, write_records

from upsolve import api
from upsolve.reports.charts import charts_of
from upsolve.reports.tables import tables_of

pytestmark = pytest.mark.slow


def design(text, problems=4):
    write_records(map(doubling, range(problems)))
    Path("e.toml").write_text(f'problems = "problems.jsonl"\ngenerator = "gen"\nreasks = 0\n{text}')
    return Path("e.toml")


def number_in(body):
    return int(re.search(r"Problem (\d+)", prompt_of(body))[1])


def follows_advice(body):
    """Problem 0 passes at once, and the other even ones with a model's advice."""
    number = number_in(body)
    return RIGHT if number == 0 or (number % 2 == 0 and "Multiply." in prompt_of(body)) else WRONG


ARMS = """
comparisons = [["advised", "fresh"], ["plain", "forgetful"]]
rounds = 20
token_budget = 400
[arms]
fresh = { strategy = "resample" }
plain = { critics = "none" }
forgetful = { critics = "none", memory = "stateless" }
advised = { critics = ["critic", "evidence"], explore = 0 }
"""


@pytest.fixture
def cast(models):
    models.add("gen", follows_advice)
    models.add("critic", lambda body: diagnosis(confidence=0.9))
    return models


def test_arms_are_the_cells_and_only_the_planned_pairs_share_a_correction(cast):
    report = api.experiment(design(ARMS, problems=12))
    study = report["study"]
    assert {cell["cell"]: round(12 * cell["solve_rate"]) for cell in study["cells"]} == {
        "plain": 1,
        "forgetful": 1,
        "advised": 6,
        "fresh": 1,
    }
    assert len(study["comparisons"]) == 6
    planned = [(row["first"], row["second"], row["budget"], row["wins"], row["p_holm"]) for row in study["planned"]]
    assert planned == [("advised", "fresh", 400, 5, pytest.approx(2 * 2 / 2**5)), ("plain", "forgetful", 400, 0, 1)]
    assert [row["generator"] for row in study["memory"]] == ["gen, plain"]
    # A call is 120 tokens, so an attempt, a diagnosis and a repair come to 360.
    advised = next(cell for cell in study["cells"] if cell["cell"] == "advised")
    assert [round(12 * step["solve_rate"]) for step in advised["by_tokens"]] == [0, 0, 1, 1, 1, 1, 1, 1, 6, 6]
    assert [row["budget"] for row in study["equal_tokens"] if row["cell"] == "advised"] == [100, 200, 400]
    assert "Solve rate by tokens" in [chart.title for chart in charts_of(report)]
    assert tables_of(report)[0].title == "Planned comparisons"


def test_a_pass_beyond_the_budget_is_not_counted_at_equal_tokens(cast):
    study = api.experiment(design(ARMS.replace("400", "300")))["study"]
    assert next(cell["solve_rate"] for cell in study["cells"] if cell["cell"] == "advised") == 0.5
    assert study["planned"][0]["difference"] == 0
    assert study["finding"].startswith(
        "Every cell solves 25.0% of the problems within 300 tokens. On 4 problems, every planned difference could be"
    )


def test_arms_are_compared_under_each_value_of_an_axis(cast):
    study = api.experiment(design(f"temperature = [0.1, 0.2]\n{ARMS}", problems=1))["study"]
    assert [(row["first"], row["second"]) for row in study["planned"][:2]] == [
        ("advised, temperature 0.1", "fresh, temperature 0.1"),
        ("advised, temperature 0.2", "fresh, temperature 0.2"),
    ]


def test_a_control_in_an_arm_gets_the_tokens_of_the_other_arms_and_not_of_the_compared_critics(cast):
    arms = '[arms]\nfresh = { strategy = "resample" }\nplain = { critics = "none", rounds = 1 }'
    study = api.experiment(design(f'compare_critics = ["critic"]\n{arms}', problems=2))["study"]
    assert [cell["tokens_per_problem"] for cell in study["cells"]] == [180, 180]


def test_critics_are_compared_on_the_first_failures_and_recalibrated_on_other_problems(cast):
    report = api.experiment(design('rounds = 0\ncompare_critics = ["critic"]', problems=41))
    study = report["study"]
    assert [(row["critic"], row["n"], row["lift"]) for row in study["leaderboard"]] == [
        ("critic", 40, 0.5),
        ("none", 40, 0),
    ]
    assert (study["left_out"], len(study["cells"])) == (0, 1)
    assert study["critics"][0]["ece"] == pytest.approx(0.4)
    (recalibrated,) = study["recalibrated"]
    assert abs(recalibrated["overconfidence"]) < 0.05
    leaderboard = next(table for table in tables_of(report) if table.title == "Leaderboard")
    assert leaderboard.rows[0]["ece"] == pytest.approx(0.4)
    assert len(cast.prompts("gen")) == 41 + 2 * 40
    assert api.report(study["runs"][0])["leaderboard"] == study["leaderboard"]


def test_each_generator_has_its_own_leaderboard_over_all_seeds(cast):
    cast.add("deaf", lambda body: WRONG)
    file = design('rounds = 0\nseed = [1, 2]\ncompare_critics = ["critic"]')
    file.write_text(file.read_text().replace('"gen"', '["gen", "deaf"]'))
    rows = api.experiment(file)["study"]["leaderboard"]
    assert [(row["generator"], row["n"], row["lift"]) for row in rows if row["critic"] == "critic"] == [
        ("gen, critics compared", 6, pytest.approx(1 / 3)),
        ("deaf, critics compared", 8, 0),
    ]


def test_a_study_that_stops_early_has_finished_the_same_problems_in_every_cell(models):
    models.add("gen", lambda body: WRONG, input_price=1000, output_price=1000, max_tokens=20)
    file = design('rounds = 1\ncritics = ["none", "evidence"]', problems=10)
    with pytest.raises(api.UpsolveError):
        api.experiment(file, workers=1, max_cost=2)
    first, second = (cell["n"] for cell in api.report()["study"]["cells"])
    assert 0 < second <= first <= second + 1 < 10


def test_the_table_of_outcomes_gives_each_attempt_of_the_whole_study(cast):
    study = api.experiment(design(ARMS.replace("advised", "=advised").replace("\n=advised", '\n"=advised"')))["study"]
    done = api.export(format="outcomes", out="outcomes.csv")
    rows = list(csv.DictReader(Path("outcomes.csv").read_text().splitlines()))
    assert done.written == len(rows)
    own = [list(row.values())[3:] for row in rows if (row["cell"], row["problem"]) == ("'=advised", "Double/2")]
    assert own == [
        ["0", "", "WA", "WA", "120", "0", "0", "", "", "", "", "0"],
        ["1", "0", "AC", "AC", "240", "0", "0", "critic", "wrong-algorithm", "", "0.9", "1"],
    ]
    fresh = [row for row in rows if row["cell"] == "fresh"]
    assert {row["repairs"] for row in fresh} == {""}
    assert sum(int(row["tokens"]) for row in fresh) == 4 * study["cells"][-1]["tokens_per_problem"]
    assert [row["repeated_error"] for row in fresh if row["problem"] == "Double/1"] == ["0", "1", "1", "1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[arms]\na = { round = 1 }", "arms.a.round: no such option"),
        ("[arms]\na = { rounds = [1, 2] }", "arms.a.rounds: takes one value"),
        ('[arms]\na = { rounds = "x" }', "arms.a.rounds: Input should be a valid integer"),
        ('[arms]\na = { memory = "x" }', "arms.a.memory"),
        ("[arms]\na = { critics = [] }", "arms.a.critics cannot be empty"),
        ("[arms]\na = { seed = 1 }", "arms.a.seed: holds for every arm"),
        ("rounds = [1, 2]\n[arms]\na = { rounds = 1 }", "arms.a.rounds: is an axis"),
        ('[arms]\na = { strategy = "x" }', "unknown strategy 'x'"),
        ("[arms]\na = 1", "arms.a: Input should be a valid dictionary"),
        ('[arms]\n"critics compared" = {}', "cannot be named"),
        ('comparisons = [["a", "b"]]\n[arms]\na = {}', "'b', which is not among the arms"),
        ('comparisons = [["a", "a"]]\n[arms]\na = {}', "against itself"),
        ('comparisons = [["a", "b"], ["b", "a"]]\n[arms]\na = {}\nb = {}', "the same pair twice"),
        ('compare_critics = ["none"]', "needs a critic besides"),
        ('compare_critics = ["gen"]', "--allow-same-family"),
    ],
)
def test_a_bad_arm_or_comparison_is_named(cast, text, cause):
    with pytest.raises(api.InputError, match=f"e.toml: .*{cause}"):
        api.estimate(design(text))


@pytest.mark.parametrize(("budget", "attempts"), [(100, 2), (4000, 5), (1_000_000, 21)])
def test_an_estimate_stops_where_the_token_budget_would(models, budget, attempts):
    """A fresh attempt at these problems is guessed to take a little over 900 tokens."""
    models.add("gen", follows_advice, input_price=1, output_price=1)
    cost = api.estimate(design(f'strategy = "resample"\nrounds = 20\ntoken_budget = {budget}'))
    assert cost.calls == 4 * attempts
    assert cost.typical_cost == pytest.approx(cost.calls * 950e-6, rel=0.05)
