import json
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
    from_companion,
    hello_package,
    prompt_of,
    write_files,
    write_records,
)

from upsolve import api
from upsolve.models.model import estimate_tokens


def solve(problems=None, **options):
    options = {"generator": "gen", "critics": ["evidence"], "workers": 1} | options
    return api.solve(problems or write_records([doubling()]), **options)


def rows(sql):
    return sqlite3.connect("upsolve.db").execute(sql).fetchall()


def test_a_failure_is_diagnosed_repaired_and_recorded(models):
    models.add("gen", [WRONG, RIGHT], input_price=1, output_price=1)
    models.add("critic", [diagnosis("It adds one.")], input_price=1, output_price=1)
    summary = solve(critics=["critic"])
    assert (summary.solved, summary.solved_first_attempt, summary.attempts, summary.calls) == (1, 0, 2, 3)
    assert summary.cost == pytest.approx(360e-6)
    assert all(text in models.prompts("gen")[1] for text in ("return x + 1", "Expected: 4", "Got: 3", "It adds one."))
    first, second = api.show(problem="Double/0")["solves"][0]["rounds"]
    assert (first["attempt"]["status"], first["diagnoses"][0]["confidence"], second["attempt"]["status"]) == (
        "WA",
        0.8,
        "AC",
    )
    assert (first["calls"][0]["reply"], first["calls"][0]["sent"]["seed"]) == (WRONG, models.requests[0]["seed"])


@pytest.mark.parametrize("stateless", [False, True])
def test_only_a_stateful_loop_remembers_and_is_told_of_repeats(models, stateless):
    models.add("gen", [code("x - 77"), WRONG, WRONG.replace("x", "y"), WRONG])
    models.add("critic", [diagnosis(f"guess {number}") for number in range(3)])
    solve(critics=["critic"], stateless=stateless, prompt_set="classic", reasks=0)
    generator, critic = models.prompts("gen")[-1], models.prompts("critic")[-1]
    remembered = ["x - 77" in generator, "guess 0" in generator, "same code" in generator, "guess 0" in critic]
    assert (remembered, "guess 2" in generator) == ([not stateless] * 4, True)
    assert rows("select repeat from attempts") == [(None,), (None,), ("cosmetic",), ("identical",)]


@pytest.mark.parametrize("stateless", [False, True])
def test_a_compact_prompt_holds_the_last_failure_and_if_stateful_the_refuted_hypotheses(models, stateless):
    models.add("gen", [code("x - 77"), WRONG, RIGHT])
    models.add("critic", [diagnosis(f"guess {number}") for number in range(2)])
    solve(critics=["critic"], stateless=stateless)
    first, _, last = models.prompts("gen")
    assert (last.startswith(first), len(models.requests[-1]["messages"])) == (True, 1)
    assert [text in last for text in ("Got: 3", "guess 1", "x - 77", "guess 0")] == [True, True, False, not stateless]
    assert ("guess 0" in models.prompts("critic")[-1]) == (not stateless)


def test_a_compact_prompt_drops_the_oldest_hypotheses_to_fit_the_context(models):
    models.add("gen", [code(f"x + {n}") for n in range(10, 19)], context_tokens=600, max_tokens=100)
    models.add("critic", [diagnosis(f"guess {number} {'long ' * 30}") for number in range(8)])
    solve(critics=["critic"], rounds=8)
    prompts = models.prompts("gen")
    assert max(map(estimate_tokens, prompts)) <= 500
    assert [f"guess {number}" in prompts[-1] for number in (0, 6, 7)] == [False, True, True]


def test_a_long_conversation_is_fitted_to_the_context(models):
    models.add("gen", [code(f"x + {n}  # {'long ' * 60}") for n in range(10, 19)], context_tokens=900, max_tokens=100)
    solve(rounds=8, prompt_set="classic")
    last = models.prompts()[-1]
    assert max(map(estimate_tokens, models.prompts())) <= 800
    assert ("x + 17" in last, "x + 10" in last, "Earlier attempts that failed" in last) == (True, False, True)


SECRETIVE = doubling(
    canonical_solution="    return x + x  # MARKER in the reference\n",
    test="def check(candidate):\n    assert candidate('MARKER in') == 'MARKER inMARKER in', 'MARKER message'\n",
)
LEAKY = [code(f"4 if x == 2 else {e}") for e in ("print(x) or x", "int(x)", "__import__('sys').exit(x)", "0")]


@pytest.mark.parametrize(("feedback", "leaks"), [("judge", False), ("visible", False), ("full", True)])
def test_hidden_tests_reach_a_prompt_only_in_full_mode_and_the_reference_never(models, feedback, leaks):
    models.add("gen", [WRONG, *LEAKY])
    models.add("critic", lambda body: diagnosis())
    solve(write_records([SECRETIVE]), critics=["critic", "evidence"], policy="merge", feedback=feedback, rounds=4)
    prompts = "\n".join(models.prompts())
    assert ("MARKER" in prompts, "in the reference" in prompts) == (leaks, False)
    assert ("hidden test 2" in prompts) == (feedback != "visible")
    assert api.report()["feedback"] == feedback


def test_stderr_and_checker_messages_of_hidden_tests_are_hidden_too(models):
    files = {"statement.md": "Echo.", "sample.in": "a", "sample.ans": "a", "2.in": "MARKER", "2.ans": "MARKER"}
    sources = ("s = input(); assert s == 'a', s; print(s)", "print('a')", "print(input())")
    models.add("gen", [f"```python\n{source}\n```" for source in sources])
    assert solve(write_files("echo", files | {"reference.py": "print(input())  # MARKER"})).solved == 1
    assert "MARKER" not in "".join(models.prompts())


def test_in_visible_mode_hidden_results_never_decide_when_to_stop(models):
    models.add("gen", [code("x * x"), code("(")])
    without_examples = doubling(1, prompt="def double(x):\n")
    summary = solve(write_records([doubling(), without_examples]), feedback="visible")
    assert [(result.outcome, result.verdicts) for result in summary.results] == [
        ("unsolved", ["WA"]),
        ("unsolved", ["CE"]),
    ]


def test_plus_tests_score_but_are_never_repaired_against(models):
    record = doubling(base_input=[[3]], plus_input=[[-4]], atol=0)
    models.add("gen", [code("2 * abs(x)")])
    summary = solve(write_records([record]), feedback="full")
    assert (summary.solved, summary.attempts, api.report()["plus_drop"]) == (0, 1, 1)


def test_a_problem_with_only_samples_is_never_called_solved(models):
    models.add("gen", ["```python\nprint(input())\n```"])
    summary = solve(write_files("echo", {"statement.md": "Echo.", "sample.in": "a", "sample.ans": "a"}))
    assert (summary.solved, summary.unverified, api.report()["solve_rate"]) == (0, 1, 0)
    with pytest.raises(api.InputError, match="118A is left out: it has no statement"):
        solve(write_records([from_companion()], "sent.json"))


@pytest.mark.parametrize(
    ("language", "template"),
    [("python", "print('Hello {}!')"), ("c++", '#include <cstdio>\nint main() {{ puts("Hello {}!"); }}')],
)
def test_a_standard_input_problem_is_solved_and_replayed(models, language, template):
    models.add("gen", [f"```\n{template.format(word)}\n```" for word in ("Earth", "World")])
    assert solve(hello_package(), language=language).results[0].verdicts == ["WA", "AC"]
    assert (api.replay().attempts, api.replay().differences) == (2, 0)


def test_a_malformed_critic_is_asked_again_and_then_abstains(models):
    models.add("gen", [WRONG, code("0"), RIGHT])
    models.add("critic", ["It is wrong.", diagnosis(), *[diagnosis(confidence=85)] * 3])
    assert solve(critics=["critic"]).solved == 1
    assert "could not be used" in models.prompts("critic")[1]
    assert rows("select abstention, confidence from diagnoses") == [(None, 0.8), ("malformed", None)]


@pytest.mark.slow
def test_a_critic_that_misses_its_deadline_does_not_stop_the_round(models):
    models.add("gen", [WRONG, RIGHT])
    models.add("hanging", lambda body: models.hang())

    def at_once(case):
        return {"hypothesis": "It adds.", "fix_strategy": "Multiply.", "confidence": 0.5}

    assert solve(critics=["hanging", at_once], critic_deadline=3).solved == 1
    assert dict(rows("select critic, abstention from diagnoses")) == {"at_once()": None, "hanging": "timeout"}
    assert rows("select sole_critic from choices") == [("at_once()",)]


def test_a_critic_of_the_generators_family_needs_permission(models):
    models.add("gen", [RIGHT], family="gpt")
    models.add("gpt-sibling", [])
    with pytest.raises(api.InputError, match="gpt family.*--allow-same-family"):
        solve(critics=["gpt-sibling"])
    assert solve(critics=["gpt-sibling"], allow_same_family=True).solved == 1


def test_an_outage_is_no_verdict_and_resume_tries_again(models):
    models.add("gen", [Refusal(500, "down"), RIGHT, RIGHT])
    summary = solve(write_records([doubling(0), doubling(1)]))
    assert (summary.errors, summary.attempts, api.report()["solve_rate"]) == (1, 1, 1)
    assert api.resume().solved == 2


def test_a_long_outage_stops_the_run(models):
    models.add("gen", lambda body: Refusal(500, "down"))
    with pytest.raises(api.UpsolveError, match="3 such failures"):
        solve(write_records(map(doubling, range(9))))
    assert len(models.requests) == 3


def test_the_cap_stops_a_run_and_holds_across_resumes(models):
    models.add("gen", lambda body: WRONG, input_price=0, output_price=1e4, max_tokens=20)
    for start in (lambda: solve(max_cost=0.5, reasks=0), api.resume):
        with pytest.raises(api.UpsolveError, match=r"cap of \$0.5"):
            start()
        assert len(models.requests) == 2
    assert api.resume(max_cost=1).cost == pytest.approx(0.8)


def test_keys_reach_neither_the_trace_nor_the_progress(models, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "sk-0123456789abcdef")
    models.add("gen", lambda body: f"{WRONG}\nYour key is {body['key']}", api_key_env="LAB_API_KEY")
    models.add("critic", lambda body: Refusal(500, f"quota of {body['key']}"), api_key_env="LAB_API_KEY")
    said = []
    solve(critics=["critic"], rounds=1, on_progress=said.append)
    stored = b"".join(path.read_bytes() for path in Path().glob("upsolve.db*")) + repr(said).encode()
    assert (b"sk-0123" in stored, b"quota of [redacted]" in stored) == (False, True)


@pytest.mark.slow
def test_the_ensemble_learns_from_earlier_runs_which_critic_to_trust(models):
    models.add("gen", lambda body: RIGHT if "sound advice" in prompt_of(body) else WRONG)
    models.add("boaster", lambda body: diagnosis("nonsense", 0.95))
    models.add("modest", lambda body: diagnosis("sound advice", 0.4))
    problems = write_records(map(doubling, range(16)))
    options = {"critics": ["boaster", "modest"], "rounds": 1, "workers": 4}
    assert solve(problems, explore=0, **options).solved == 0
    assert solve(problems, explore=1, **options).solved < 16
    assert solve(problems, explore=0, **options).solved == 16
    reason = api.show(problem="Double/3")["solves"][0]["rounds"][0]["choice"]["reason"]
    assert reason.startswith("highest calibrated confidence: modest")
    assert json.loads(rows("select settings from runs")[-1][0])["calibration"]["folds"]
    assert api.replay().differences == 0
    assert solve(problems, explore=0, feedback="full", **options).solved == 0


def test_the_cascade_pays_for_the_next_critic_only_when_in_doubt(models):
    models.add("gen", lambda body: WRONG)
    models.add("dear", lambda body: diagnosis(), input_price=9, output_price=9)
    models.add("cheap", [diagnosis(confidence=0.9), diagnosis(confidence=0.1)], input_price=1, output_price=1)
    solve(critics=["dear", "cheap"], policy="cascade", explore=0, rounds=2)
    assert rows("select round, critic from diagnoses") == [(0, "cheap"), (1, "cheap"), (1, "dear")]
