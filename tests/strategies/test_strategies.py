import json
import sqlite3
from pathlib import Path

import pytest
from scipy import stats
from scripted import RIGHT, WRONG, code, diagnosis, doubling, prompt_of, write_files, write_records
from strategies.cases import ANY_INPUT

from upsolve import api
from upsolve.reports.tables import tables_of

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAN = json.dumps({"steps": ["Multiply by two."]})
SLY = code("2 * x if x < 7 else x")
INPUTS = "```python\ndef generate(rng, size):\n    return (rng.randint(0, 10 * size),)\n```"


def solve(models, replies, strategy, records=None, **options):
    models.add("gen", replies)
    options = {"critics": ["evidence"]} | options
    summary = api.solve(
        write_records(records or [doubling()]), generator="gen", strategy=strategy, workers=1, **options
    )
    asked = len(models.requests)
    assert (api.replay().differences, len(models.requests)) == (0, asked)
    return summary.results[-1].verdicts


def findings():
    rounds = api.show(problem="Double/0")["solves"][0]["rounds"]
    return {(step["round"], found["kind"]): found["result"] for step in rounds for found in step["findings"]}


def test_basic_makes_one_attempt_whatever_the_rounds(models):
    assert solve(models, [WRONG], "basic", rounds=3) == ["WA"]


@pytest.mark.parametrize(
    ("variant", "words"), [("", "Reply with the whole"), (":explain", "First say"), (":cot", "step by step")]
)
def test_self_repair_shows_the_error_and_no_diagnosis_for_five_attempts(models, variant, words):
    assert solve(models, lambda body: WRONG, f"self-repair{variant}") == ["WA"] * 5
    assert (
        words in models.prompts()[1] and "Got: 3" in models.prompts()[1] and "Likely cause" not in models.prompts()[4]
    )


def test_resampling_is_independent_warm_and_within_the_budget(models):
    assert solve(models, lambda body: WRONG, "resample", temperature=0, token_budget=800) == ["WA"] * 7
    assert len(set(models.prompts())) == 1 and len({body["seed"] for body in models.requests}) == 7
    assert [body["temperature"] for body in models.requests[:2]] == [0, 0.8]


def test_a_token_budget_counts_the_critics(models):
    models.add("critic", lambda body: diagnosis(), family="other")
    wrong = [code(f"x + {number}") for number in range(10, 20)]
    assert solve(models, wrong, "repair", critics=["critic"], rounds=9, token_budget=600) == ["WA"] * 3


def test_a_critic_that_the_strategy_would_never_ask_is_refused(models):
    with pytest.raises(api.InputError, match="asks no critic"):
        solve(models, [], "debugger", critics=["openai/gpt-4o"])


def test_the_coder_gets_the_plan_and_the_testers_reports_up_to_three_times(models):
    objection = json.dumps({"report": "Fails on 5.", "approved": False})
    assert solve(models, [PLAN, WRONG, objection, WRONG, "not JSON: still wrong", WRONG, objection, RIGHT], "act") == [
        "AC"
    ]
    prompts = models.prompts()
    assert "1. Multiply by two." in prompts[1] and "Fails on 5." in prompts[3] and "still wrong" in prompts[5]


def test_the_debugger_judges_the_blocks_of_the_failing_example(models):
    program = "```python\ndef double(x):\n    y = x + 1\n    if y:\n        y += 10\n    return y\n```"
    judged = json.dumps(
        {"wrong_blocks": [{"block": 2, "why": "Ten is added."}, {"block": [], "why": ""}], "fix": "Multiply."}
    )
    approval = json.dumps({"report": "Fine.", "approved": True})
    assert solve(models, [PLAN, program, approval, judged, RIGHT], "act+debugger") == ["WA", "AC"]
    assert "-> x = 2; y = 3\nBlock 2, in double:\n    y += 10\n    -> y = 13\n" in models.prompts()[3]
    assert "Ten is added." in models.prompts()[4] and "Suspect line: y += 10" in models.prompts()[4]


@pytest.mark.parametrize(("strategy", "first", "attempts"), [("debugger", [], 11), ("ac+debugger", [PLAN], 5)])
def test_the_debugger_never_traces_a_hidden_test(models, strategy, first, attempts):
    assert solve(models, first + [SLY] * attempts, strategy) == ["WA"] * attempts
    assert not findings() and "double(50)" not in "".join(models.prompts())


def test_stress_testing_gives_the_critic_a_shrunk_counterexample_and_keeps_it(models):
    models.add("critic", lambda body: diagnosis(), family="other")
    broken_inputs = "```python\ndef generate(rng, size):\n    return nope\n```"
    replies = [SLY, WRONG, RIGHT, broken_inputs, ANY_INPUT, INPUTS, code("2 * x if x < 7 else 0"), RIGHT]
    assert solve(models, replies, "stress", critics=["critic"]) == ["WA", "WA", "AC"]
    first, second = models.prompts("critic")
    assert "that a model wrote.\nInput: double(7)\nExpected: 14\nGot: 7" in first and "double(50)" not in first
    assert "Input: double(7)\nExpected: 14\nGot: 0" in second
    assert "that a model wrote" in second and (1, "regression") in findings() and (1, "stress") not in findings()


def test_a_counterexample_never_overrules_the_judge(models):
    mistaken_brute_force = code("2 * x if x != 1 else 5")
    assert solve(models, [SLY, mistaken_brute_force, INPUTS, ANY_INPUT, RIGHT], "stress") == ["WA", "AC"]
    assert findings()[0, "stress"]["case"]["input"] == "1"


@pytest.mark.slow
def test_growth_and_the_hottest_line_reach_the_critic(models):
    slow = "```python\ndef double(x):\n    n = 0\n    for i in range(x):\n        for j in range(x): n += i * j % 7\n    return 2 * x\n```"
    record = doubling(test="def check(candidate):\n    assert candidate(10**6) == 2 * 10**6\n")
    sized = "```python\ndef generate(rng, size):\n    return (size,)\n```"
    models.add("gen", [slow, sized, RIGHT])
    summary = api.solve(api.ProblemSet(write_records([record]), time_limit=1), generator="gen", strategy="growth")
    growth = findings()[0, "growth"]
    assert summary.solved == 1 and 1.4 < growth["exponent"] < 2.7 and growth["hot_lines"][0][0] == 4
    assert "grows about as size^" in models.prompts()[2] and "Suspect line: for j in range(x)" in models.prompts()[2]


def test_the_same_error_twice_drops_the_approach(models):
    assert solve(models, [WRONG, code("1 + x"), PLAN, code("x * x + 1"), RIGHT], "replan") == ["WA", "WA", "WA", "AC"]
    assert "refuted" in models.prompts()[2] and "Hypothesis:" in models.prompts()[2]
    assert all("Multiply by two." in prompt and "1 + x" not in prompt for prompt in models.prompts()[3:])
    assert sqlite3.connect("upsolve.db").execute("select round from choices").fetchall() == [(0,), (2,)]


def test_recall_shows_another_problems_fix_and_never_this_ones(models):
    twin = doubling(0, task_id="Renamed/0")
    solve(models, [WRONG, RIGHT] * 4, "recall", [doubling(0), twin, doubling(1)])
    assert ["-    return x + 1\n+    return 2 * x" in prompt for prompt in models.prompts()[1::2]] == [
        False,
        False,
        True,
    ]
    api.solve(write_records([doubling(2)]), generator="gen")
    assert "another problem" not in models.prompts()[-1]


@pytest.mark.slow
def test_an_experiment_compares_strategies_across_models_groups_and_equal_tokens(models):
    for name, repairable in (("a", 1), ("b", 2), ("c", 4)):

        def script(body, repairable=repairable):
            prompt = prompt_of(body)
            return RIGHT if "Verdict" in prompt and int(prompt.split("Problem ")[1][0]) < repairable else WRONG

        models.add(name, script)
    write_records(map(doubling, range(5)))
    design = "problems = 'problems.jsonl'\ngenerators = ['a', 'b', 'c']\nstrategies = ['resample', 'basic', 'self-repair']\nrounds = 3\n"
    write_files(".", {"e.toml": design + "[groups.kind]\ndense = ['a', 'b']\nmoe = ['c']\n"})
    report = api.experiment("e.toml")
    study = report["study"]
    paired = next(
        row for row in study["paired_across_models"] if (row["first"], row["second"]) == ("basic", "self-repair")
    )
    expected = stats.ttest_rel([0, 0, 0], [0.2, 0.4, 0.8])
    assert paired["p_t"] == pytest.approx(expected.pvalue)
    assert paired["intervals"]["difference"] == pytest.approx([-1, expected.confidence_interval().high])
    assert [row["gain"] for row in study["by_group"] if row["cell"] == "self-repair"] == pytest.approx([0.3, 0.8])
    assert [(row["budget"], row["solve_rate"], row["resampled"]) for row in study["equal_tokens"][:3]] == [
        (120, 0, 0), (240, 0.2, 0), (480, 0.2, 0),
    ]  # fmt: skip
    assert {cell["tokens_per_problem"] for cell in study["cells"] if "resample" in cell["cell"]} == {480}
    assert {"Across models", "By kind of model", "Against resampling at equal tokens"} <= {
        t.title for t in tables_of(report) if t.texts()
    }


@pytest.mark.parametrize(("name", "runs"), [("self-repair", 28), ("agents-and-debugger", 30)])
def test_the_published_studies_can_be_priced_without_keys(name, runs):
    assert api.estimate(EXAMPLES / f"{name}.toml", problems=write_records([doubling()])).runs == runs
