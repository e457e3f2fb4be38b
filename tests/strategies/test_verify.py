"""Tools that a model writes, in `fix`, on a site, and in the strategy `verify`."""

import json
from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, code, doubling, write_files, write_records
from standin import Dmoj, signed_in
from strategies import cases
from strategies.cases import INPUTS, SLY, by_role, fenced

from upsolve import api
from upsolve.judge.probes.checkers import fault_of_checker
from upsolve.problems.problem import Program
from upsolve.runs.sets import load

pytestmark = pytest.mark.slow

SEVERAL = json.dumps({"several_answers": True, "largest_size": 0})
ONE = json.dumps({"several_answers": False, "largest_size": 0})


def verify(models, solutions, options=None, **tools):
    models.add("gen", by_role(solutions, **{"brute": code("x + x"), "inputs": INPUTS} | tools))
    options = {"feedback": "visible"} | (options or {})
    summary = api.solve(write_records([doubling()]), generator="gen", strategy="verify", **options)
    asked = len(models.requests)
    assert (api.replay().differences, len(models.requests)) == (0, asked)
    return summary.results[0].verdicts, api.report()


def test_only_the_survivor_is_submitted(models):
    verdicts, report = verify(models, [SLY, WRONG, RIGHT])
    assert (verdicts, report["submissions_per_solved"], report["wrong_caught"], report["right_accused"]) == (
        ["AC"],
        1,
        1,
        0,
    )
    assert not any("double(50)" in prompt for prompt in models.prompts())


def test_a_refuted_candidate_is_repaired_from_its_counterexample_and_the_tests_are_exported(models):
    assert verify(models, [SLY, SLY, SLY, RIGHT])[0] == ["AC"]
    assert "Input: double(7)\nExpected: 14\nGot: 7" in models.prompts()[-1]
    api.export(out="tests", format="tests")
    write_files(
        ".",
        {"sly.py": "def double(x):\n    return 2 * x if x < 7 else x", "right.py": "def double(x):\n    return x * 2"},
    )
    assert [api.judge("tests", source=name).accepted for name in ("sly.py", "right.py")] == [0, 1]
    assert "(50)" not in Path("tests/Double_0/tests.jsonl").read_text()


def test_a_brute_force_that_nothing_bears_out_accuses_nobody(models):
    verdicts, report = verify(models, [RIGHT], brute=[code("2 * x if x != 1 else 5"), code("x + x")])
    assert (verdicts, report["right_accused"], report["wrong_caught"]) == (["AC"], 0, None)


def test_a_false_alarm_is_counted_and_does_not_keep_the_program_from_the_judge(models):
    verdicts, report = verify(models, [RIGHT], brute=SLY)
    assert (verdicts, report["right_accused"]) == (["AC"], 1)


def test_with_no_brute_force_the_largest_group_is_submitted(models):
    assert verify(models, [SLY, RIGHT, code("x + x")], brute=WRONG)[0] == ["AC"]


def test_with_no_tools_at_all_the_candidate_that_another_agrees_with_is_submitted(models):
    useless = fenced("def generate(rng, size):\n    raise ValueError")
    assert verify(models, [code("x + 2"), RIGHT, code("x + x")], brute=WRONG, inputs=useless)[0] == ["AC"]


def test_with_no_tools_a_candidate_that_behaves_otherwise_is_submitted_after_a_rejection(models):
    useless = fenced("def generate(rng, size):\n    raise ValueError")
    candidates = [code("x + 2"), code("2 + x"), RIGHT]
    assert verify(models, candidates, {"feedback": "judge"}, brute=WRONG, inputs=useless)[0] == ["WA", "AC"]


def test_an_input_that_the_models_validator_refuses_accuses_nobody(models):
    needs_a_positive = code("2 * x * x // x")
    validators = [fenced("def is_legal(x):\n    return x > 5"), fenced("def is_legal(x):\n    return x > 0")]
    verdicts, report = verify(models, [needs_a_positive], validator=validators)
    assert (verdicts, report["right_accused"]) == (["AC"], 0)
    assert any("it refuses the sample '2'" in prompt for prompt in models.prompts())


def test_after_the_judge_rejects_a_survivor_it_is_repaired_from_the_verdict(models):
    fails_late = code("2 * x if x != 50 else 0")
    small = fenced("def generate(rng, size):\n    return (rng.randint(0, 9),)")
    verdicts, report = verify(models, [fails_late] * 3 + [RIGHT], {"feedback": "judge"}, inputs=small)
    assert (verdicts, report["submissions_per_solved"], report["wrong_caught"]) == (["WA", "AC"], 2, 0)


def test_a_limit_that_the_model_reads_finds_a_slow_candidate_and_prompts_get_a_description(models):
    cases.pairs_problem()
    reading = json.dumps({"several_answers": False, "largest_size": 200_000})
    solutions = [fenced(cases.QUADRATIC)] * 3 + [fenced(cases.LINEAR)]
    models.add("gen", by_role(solutions, reader=reading, brute=fenced(cases.QUADRATIC), inputs=fenced(cases.GENERATOR)))
    api.solve(api.ProblemSet("pairs", time_limit=0.5), generator="gen", strategy="verify")
    assert api.show(problem="pairs")["solves"][0]["rounds"][0]["attempt"]["code"] == cases.LINEAR.strip()
    prompt = models.prompts()[-1]
    assert (
        "time limit exceeded.\nInput:\n(a generated input of 400006 characters and size 200000" in prompt
        and len(prompt) < 2000
    )
    api.export(out="tests", format="tests")
    write_files(".", {"wrong.py": "print(3)"})
    assert api.judge("tests", source="wrong.py").accepted == 0 and api.problems("tests")[0].time_limit == 0.5


@pytest.mark.parametrize("limit", [{"max_size": 200_000}, {}])
def test_a_repair_that_is_still_too_slow_is_no_fix(models, limit):
    cases.pairs_problem()
    write_files(".", {"my.py": cases.QUADRATIC})
    models.add("gen", by_role([fenced(cases.QUADRATIC.replace("range(n)", "range(1, n)"))]))
    problem = api.ProblemSet("pairs", time_limit=0.4)
    result = api.fix(
        problem, "my.py", verdict="TLE", gen="gen.py", brute="my.py", cases=3, generator="gen", rounds=1, **limit
    )
    assert (result.outcome, result.counterexample.status) == ("not fixed", "TLE")


def test_a_failed_sample_is_doubtful_until_a_model_or_the_person_decides(models):
    write_files(
        "walk",
        {"statement.md": "Visit them in any order. Print the distance.", "sample1.in": "2\n", "sample1.ans": "4\n"},
    )
    write_files(".", {"my.py": "print(0)"})
    doubted = api.fix("walk", "my.py", hint=True)
    assert (doubted.outcome, doubted.counterexample.doubtful) == (
        "doubtful",
        True,
    ) and "leaves it open" in doubted.remarks[0]
    assert api.fix(api.ProblemSet("walk", answers="one"), "my.py", hint=True).outcome == "hint"
    models.add("gen", by_role(reader=ONE))
    decided = api.fix("walk", "my.py", hint=True, generator="gen")
    assert decided.outcome == "hint" and "as a model read" in decided.remarks[0]


def test_a_models_checker_clears_another_right_answer_and_refutes_a_wrong_one(models):
    cases.two_sum_problem("Find two different indices with a_i + a_j = x. Write -1 for want of them.")
    write_files(".", {"last.py": cases.LAST_PAIR, "wrong.py": cases.LAST_PAIR.replace("j + 1)", "j + (n == 4))")})
    only_compares = fenced("def is_right(given, output, jury_output):\n    return output == jury_output")
    models.add("gen", by_role(reader=SEVERAL, checker=[only_compares, fenced(cases.TWO_SUM_CHECKER)]))
    tools = {"gen": "gen.py", "brute": "brute.py", "cases": 30, "generator": "gen", "hint": True}
    cleared = api.fix("two", "last.py", **tools)
    assert cleared.outcome == "no failure found" and any("model wrote the checker" in one for one in cleared.remarks)
    refuted = api.fix("two", "wrong.py", **tools)
    assert (refuted.outcome, refuted.counterexample.origin) == ("hint", "model-derived")


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("return True", "accepts the output ''"),
        ("return False", "rejects the right output"),
        ("return len(output.split()) == 2", "accepts the output '2 4"),
        ("return output == jury_output", "only compares"),
        ("return (", "does not compile|Traceback|SyntaxError"),
    ],
)
def test_a_checker_that_proves_nothing_is_refused(judge, body, fault):
    cases.two_sum_problem()
    function = Program(f"def is_right(given, output, jury_output):\n    {body}\n")
    said = fault_of_checker(judge, load("two")[0], function)
    assert any(words in said for words in fault.split("|"))


@pytest.mark.parametrize(("reading", "submissions"), [(SEVERAL, 1), (ONE, 0)])
def test_a_program_that_differs_from_a_sample_is_submitted_if_the_model_says_it_may(
    models, stand_in, reading, submissions
):
    site = signed_in(stand_in(Dmoj))
    models.add("gen", by_role([fenced("print(0)")], reader=reading))
    api.solve(f"dmoj:{site.reference()}", judge="dmoj", generator="gen", rounds=0)
    assert (len(site.submissions), api.replay().differences) == (submissions, 0)
