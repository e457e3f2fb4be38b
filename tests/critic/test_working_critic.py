"""Model critics that write and test a program of their own before they give advice."""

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
    run_upsolve,
    write_files,
    write_records,
)

from upsolve import api
from upsolve.config import Config, ModelAlias
from upsolve.generator.python_source import without_docstrings
from upsolve.options import RunOptions
from upsolve.runs.resolving import settings_for

PASSES_THE_EXAMPLE = code("x + 2")


def writing(program):
    return lambda body: diagnosis() if "response_format" in body else program


def solve(models, first=WRONG, critic="sage", **options):
    """The generator is right only if it is told the code."""
    models.add("gen", lambda body: RIGHT if "return 2 * x" in prompt_of(body) else first)
    options = {"rounds": 1, "reasks": 0} | options
    return api.solve(write_records([doubling()]), generator="gen", critics=[critic], **options)


def stored(column):
    return sqlite3.connect("upsolve.db").execute(f"select {column} from diagnoses").fetchone()[0]


def test_a_program_that_passes_the_examples_informs_the_advice_and_the_generator_still_repairs(models):
    models.add("sage", writing(RIGHT), family="other", works_first=True)
    assert solve(models).results[0].verdicts == ["WA", "AC"]
    asked_for_program, asked_for_advice = models.prompts("sage")
    assert "Expected: 4\nGot: 3" in asked_for_program
    assert "This program passes the examples:\n```\ndef double(x):\n    return 2 * x" in asked_for_advice
    assert stored("fix_strategy") == f"Use this code:\n{RIGHT}"
    assert (stored("critic"), stored("confidence"), stored("patch")) == ("sage", 0.8, None)
    assert not any("double(50)" in prompt for prompt in models.prompts())
    asked = len(models.requests)
    assert (api.replay().differences, len(models.requests)) == (0, asked)
    assert "It passes the visible tests" in run_upsolve("show", "--id", "Double/0", check=True).stdout


def test_a_program_that_fails_the_examples_is_not_passed_on(models):
    models.add("sage", writing(code("x * 3")), family="other")
    solve(models, critic="sage@tested")
    assert not any("x * 3" in prompt for prompt in models.prompts())
    assert (stored("fix_strategy"), stored("confidence")) == ("Multiply.", 0.05)
    assert "Own program of sage@tested: WA" in run_upsolve("show", "--id", "Double/0", check=True).stdout


def test_after_a_hidden_failure_the_critic_is_shown_an_input_on_which_the_programs_differ(models):
    models.add("sage", writing(RIGHT), family="other", works_first=True)
    solve(models, first=PASSES_THE_EXAMPLE)
    difference = re.search(
        r"input double\((\d+)\) it gives (\d+), but the solution gives (\d+)", models.prompts("sage")[-1]
    )
    given, own, failing = map(int, difference.groups())
    assert own == 2 * given != failing == given + 2


def test_a_tested_confidence_is_lowest_for_a_program_that_behaves_like_the_rejected_one(models):
    confidences = {}
    for name, program in {"alike": code("2 + x"), "unlike": RIGHT}.items():
        for file in ("upsolve.toml", "upsolve.db"):
            Path(file).unlink(missing_ok=True)
        models.add("sage", writing(program), family="other")
        solve(models, first=PASSES_THE_EXAMPLE, critic="sage@tested")
        confidences[name] = stored("confidence")
    assert 0.05 < confidences["alike"] < 0.4 < confidences["unlike"] < 0.8


def test_after_an_outage_between_its_calls_the_program_is_not_asked_for_again(models):
    models.add("sage", [RIGHT, Refusal(500, "down"), diagnosis()], family="other", works_first=True)
    assert solve(models).results[0].outcome == "error"
    assert (api.resume().solved, len(models.prompts("sage"))) == (1, 3)


@pytest.mark.parametrize(("critic", "calls", "abstention"), [("sage", 1, None), ("sage@tested", 0, "declined")])
def test_with_no_visible_test_no_program_is_written(models, critic, calls, abstention):
    models.add("sage", writing(RIGHT), family="other", works_first=True)
    models.add("gen", lambda body: WRONG)
    problems = write_records([doubling(prompt='def double(x):\n    """Twice x."""\n')])
    api.solve(problems, generator="gen", critics=[critic], rounds=1)
    assert (len(models.prompts("sage")), stored("abstention")) == (calls, abstention)


def test_it_works_on_a_program_that_reads_standard_input(models):
    right, wrong = (f"```python\nprint({expression})\n```" for expression in ("2 * int(input())", "int(input()) + 2"))
    models.add("sage", writing(right), family="other")
    models.add("gen", lambda body: right if right in prompt_of(body) else wrong)
    tests = {"sample/1.in": "2\n", "sample/1.ans": "4\n", "secret/1.in": "50\n", "secret/1.ans": "100\n"}
    problem = write_files("twice", tests | {"statement.md": "Print twice the number."})
    assert api.solve(problem, generator="gen", critics=["sage@tested"]).results[0].verdicts == ["WA", "AC"]
    assert re.search(r"On the input \d+ it gives \d+, but the solution gives \d+", models.prompts("sage")[-1])


def test_outcomes_do_not_carry_over_from_a_critic_that_did_not_work_first():
    def settings(works_first):
        config = Config(models={"sage": ModelAlias("local-critic", works_first=works_first)})
        return settings_for(RunOptions(critics=("sage",)), "humaneval", config)

    assert settings(True).has_the_same_critic(settings(True), "sage")
    assert not settings(False).has_the_same_critic(settings(True), "sage")


def test_a_project_refuses_a_critic_that_works_first():
    Path("SPEC.md").write_text("Add two numbers.")
    with pytest.raises(api.InputError, match="works first, which a project's critic cannot do"):
        api.project_build("SPEC.md", out="built", modes=["judged"], critics=["local-critic@tested"])


def test_a_long_program_is_not_quoted(models):
    models.add("sage", writing(code("2 * x" + "\n    pass" * 29)), family="other", works_first=True)
    solve(models)
    assert stored("fix_strategy") == "Multiply."


@pytest.mark.parametrize(
    ("source", "shorter"),
    [
        ('def f():\n    """Two\n    lines."""\n    return """kept"""', 'def f():\n    return """kept"""'),
        ('def f():\n    """The whole body."""', None),
        ('def f(): "On the line of its head."; return 1', None),
        ('def f():\n    "Beside a statement."; return 1', None),
        ("def f(:", None),
    ],
)
def test_only_docstrings_that_stand_alone_are_dropped(source, shorter):
    assert without_docstrings(source) == (shorter or source)
