"""Another tool's samples, solves and labelled bugs."""

import json
import math
from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, diagnosis, doubling, repairing, run_upsolve, write_files, write_records

from upsolve import api


def sample(expression, number=0, **fields):
    return {"task_id": f"Double/{number}", "solution": f"def double(x):\n    return {expression}"} | fields


@pytest.fixture(autouse=True)
def _problems():
    write_records(map(doubling, range(3)))


def imported(rows, **options):
    return api.import_samples("problems.jsonl", samples=write_records(rows, "samples.jsonl"), **options)


@pytest.mark.slow
def test_pass_at_k_is_the_judges():
    rows = [sample("2 * x" if n <= number else n, number) for number in range(3) for n in range(1, 6)]
    write_records(rows, "samples.jsonl")
    printed = json.loads(run_upsolve(*"import problems.jsonl --samples samples.jsonl --json".split()).stdout)
    judged = api.judge("problems.jsonl", samples="samples.jsonl", k=[1, 2, 3, 5, 10, 20, 50, 100])
    assert printed["pass_at_k"] == api.report()["pass_at_k"] == pytest.approx(judged.pass_at_k)
    assert (printed["run"], printed["pass_at_k"]["2"], printed["pass_at_k"]["10"]) == (1, pytest.approx(1.1 / 3), None)
    assert api.replay().differences == 0


def test_a_sample_is_not_failed_by_an_example_that_the_published_tests_lack():
    assert imported([sample("0 if x == 2 else 2 * x")]).solved == 1


@pytest.mark.parametrize("first", [0, 1, None])
def test_rounds_become_whole_solves_in_whatever_order_they_stand(first):
    solves = {"a": ["0", "0 * 1", "0", "2 * x"], "b": ["1", "2"]}
    if first is None:
        rows = [{"task_id": "0", "attempts": [sample(e)["solution"] for e in solve]} for solve in solves.values()]
    else:
        rows = [sample(e, round=n, sample=name) for name, solve in solves.items() for n, e in enumerate(solve, first)]
        rows.sort(key=lambda row: (row["sample"], -row["round"]))
    assert [result.verdicts for result in imported(rows).results] == [["WA", "WA", "WA", "AC"], ["WA", "WA"]]
    assert [api.report()[name] for name in ("error_repetition", "cosmetic_edit")] == pytest.approx([2 / 3, 1 / 4])


def test_published_repairs_and_samples(corpora):
    api.import_samples("humaneval", samples=corpora / "repairs/humaneval-codellama-ldb.jsonl")
    assert [api.report()["counts"][name] for name in ("error_repetition", "cosmetic_edit")] == [543, 550]
    assert api.import_samples("humaneval", samples=corpora / "samples/humaneval-codellama.jsonl").solved == 81


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "samples.jsonl: holds no sample"),
        ([sample(0), sample(0, 7)], "samples.jsonl line 2: there is no problem Double/7"),
        ([{"task_id": "0"}], 'line 1: no "solution" or "completion"'),
        ([sample(0, round=0), sample(1, round=0)], 'line 2: round 0 of Double/0 is also in samples.jsonl line 1; .*"sample"'),
        ([sample(0, round=0), sample(1, round=2)], "line 2: Double/0 has round 2 but no round 1"),
        ([sample(0, round=0), sample(1, 1, round=1)], "line 2: Double/1 has round 1 but no round 0"),
        ([sample(0, round="last")], 'line 1: "round" should be a whole number'),
        ([sample(0, round=-1)], 'line 1: "round" should be a whole number'),
        ([{"task_id": "0", "attempts": []}], 'line 1: "attempts" should hold from 1 to 101'),
        ([{"task_id": "0", "attempts": [1]}], 'line 1: "attempts" should be a list of texts'),
        ([sample(0), sample(0), sample(0, language="c")], "line 3: Double/0 asks for a Python function"),
    ],
)  # fmt: skip
def test_a_broken_file_is_named_and_leaves_no_trace(rows, message):
    with pytest.raises(api.InputError, match=message):
        imported(rows)
    assert not Path("upsolve.db").exists()


@pytest.mark.parametrize("feedback", ["judge", "visible"])
def test_critics_are_compared_on_imported_failures(models, feedback):
    models.add("gen", repairing)
    imported([sample("x", 0), sample("2 * x", 1), sample("x", 2)], feedback=feedback)
    with pytest.raises(api.InputError, match="pass --generator MODEL"):
        api.compare_critics(critics=["evidence"])
    study = api.compare_critics(critics=["evidence"], generator="gen")["study"]
    assert [(row["n"], row["fixed"]) for row in study["leaderboard"]] == [(2, 1), (2, 1)]
    assert all("double(2)" in prompt.partition("Verdict")[2] for prompt in models.prompts())
    assert api.report(1)["leaderboard"] == study["leaderboard"]


def test_the_loop_starts_from_samples_and_repairs_equal_ones_independently(models):
    models.add("gen", lambda body: RIGHT)
    samples = write_records([sample("x", 2), sample("x", 2), sample("2 * x", 1)], "samples.jsonl")
    run = api.solve("problems.jsonl", samples=samples, generator="gen", critics=["evidence"])
    assert [(r.problem[-1], r.verdicts) for r in run.results] == [
        ("2", ["WA", "AC"]),
        ("2", ["WA", "AC"]),
        ("1", ["AC"]),
    ]
    assert len({body["seed"] for body in models.requests}) == len(models.requests) == 2
    assert (api.report()["pass_at_k"]["1"], api.replay().differences) == (0.5, 0)


def bench(rows, problems="problems.jsonl", **options):
    return api.bench_critics(problems, labelled=write_records(rows, "bugs.jsonl"), **options)["study"]


def test_labelled_bugs_are_scored_beside_chance_and_accepted_ones_are_counted_apart(models):
    models.add("critic", lambda body: diagnosis(suspect_lines=[1, 6]))
    long = {"solution": "def double(x):\n" + "    x = x\n" * 8 + "\n    return x"}
    rows = [
        sample(0, faulty_lines=[6, 7], fault_types=["Copy", "Slip"]) | long,
        sample(0, 1, faulty_lines=[11], fault_types=["Slip"]) | long,
        {"task_id": "2", "completion": "    return x\n", "faulty_lines": [1], "failure_class": "wrong-algorithm"},
        sample("2 * x", faulty_lines=[2]),
        sample("x", faulty_lines=[]),
    ]
    study = bench(rows, critics=["critic"])
    assert [study[name] for name in ("bugs", "accepted", "unlabelled")] == [3, 1, 1]
    (row,) = study["root_cause"]
    chance = (1 - math.comb(8, 2) / math.comb(10, 2) + 0.2 + 1) / 3
    assert [row[name] for name in ("n", "line_hit", "line_chance", "first_line_hit", "class_hit")] == pytest.approx(
        [3, 2 / 3, chance, 0, 1]
    )
    assert {row["kind"]: row["line_hit"] for row in study["by_kind"]} == {"Copy": 1, "Slip": 0.5}
    assert not any("Slip" in prompt for prompt in models.prompts())


@pytest.mark.slow
def test_one_file_may_hold_several_languages(models):
    models.add("critic", lambda body: diagnosis(suspect_lines=[1]))
    models.add("gen", lambda body: WRONG)
    write_files("twice", {"statement.md": "Double it.", "sample/1.in": "2\n", "sample/1.ans": "4\n"})
    programs = [("python", "print(5)"), ("python", "print(6)"), ("js", "console.log(5)")]
    rows = [{"task_id": "twice", "language": name, "solution": text, "faulty_lines": [1]} for name, text in programs]
    assert bench(rows, "twice", critics=["critic"])["root_cause"][0]["line_hit"] == 1
    api.compare_critics(1, critics=["evidence"], generator="gen")
    for model in ("critic", "gen"):
        assert all(("JavaScript" in p) == ("console.log" in p) and "wrong answer" in p for p in models.prompts(model))
    assert api.replay().differences == 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, 'no "faulty_lines"'),
        ({"faulty_lines": 2}, '"faulty_lines" should be a list'),
        ({"faulty_lines": [0]}, '"faulty_lines" holds 0, and the program has lines 1 to 2'),
        ({"faulty_lines": ["two"]}, "\"faulty_lines\" holds 'two'"),
        ({"faulty_lines": [2], "failure_class": "typo"}, '"failure_class" should be one of'),
    ],
)
def test_a_broken_label_is_named(fields, message):
    with pytest.raises(api.InputError, match=f"bugs.jsonl line 1: {message}"):
        bench([sample("x", **fields)])


def test_students_programs_in_c(corpora):
    folder = corpora / "student-bugs"
    one_exercise = api.ProblemSet(folder / "problems.jsonl", ids=("lab02-ex03",))
    study = api.bench_critics(one_exercise, labelled=folder / "bugs.jsonl", feedback="full")["study"]
    judged = api.judge(one_exercise, samples=folder / "bugs.jsonl")
    assert (study["accepted"], study["bugs"]) == (judged.accepted, judged.total - judged.accepted)
    assert study["root_cause"][0]["line_hit"] > study["root_cause"][0]["line_chance"] > 0
