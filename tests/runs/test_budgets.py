"""A solve's budgets in dollars and in submissions, and what a study is foreseen to cost."""

import itertools
import random
import re
from pathlib import Path

import pytest
from scripted import RIGHT, Document, code, completion, diagnosis, doubling, prompt_of, write_files, write_records

from upsolve import api
from upsolve.config import Config
from upsolve.options import RunOptions
from upsolve.runs.preparing import with_room_for
from upsolve.runs.resolving import settings_for
from upsolve.runs.sets import load


@pytest.mark.parametrize("strategy", ["repair", "resample", "auto"])
@pytest.mark.parametrize(("budget", "attempts"), [({"cost_budget": 300e-6}, 3), ({"submission_budget": 2}, 4)])
def test_a_solve_ends_at_its_budget(models, strategy, budget, attempts):
    """Every second program fails the example, and so is no submission."""
    programs = (code(f"x + {2 - number % 2} + x // 3 * {number}0") for number in itertools.count(1))
    models.add("gen", lambda body: next(programs), input_price=1, output_price=1)
    options = {"generator": "gen", "critics": ["evidence"], "strategy": strategy, "rounds": 9}
    assert api.solve(write_records([doubling()]), **options, **budget).attempts == attempts
    assert api.replay().differences == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generator": "gen", "cost_budget": 1}, "needs the price of gen"),
        ({"generator": "gen", "reasoning_effort": "much"}, "unknown reasoning effort 'much'; use none"),
        ({"reasoning_effort": "low"}, "does not reason"),
    ],
)
def test_what_cannot_be_kept_is_refused(models, options, message):
    models.add("gen", [])
    with pytest.raises(api.InputError, match=message):
        api.solve(write_records([doubling()]), **options)


def design(sample):
    text = f'problems = "problems.jsonl"\nsample = {sample}\ngenerator = "gen"\ncritics = ["sage"]\nreasoning_effort = ["low", "high"]\nmemory = ["stateful", "stateless"]'
    Path("e.toml").write_text(text)
    return "e.toml"


def reasoning(body):
    """It reasons far longer than the estimate guesses, and passes two times in five."""
    chance = random.Random(f"{body['seed']} {body['reasoning_effort']} {prompt_of(body)}")
    tokens = {"low": 15_000, "high": 60_000}[body["reasoning_effort"]] * chance.uniform(0.5, 1.5)
    text = RIGHT if chance.random() < 0.4 else code(f"x + {chance.randrange(3, 10**6)}")
    return Document(completion(text, completion_tokens=round(tokens)))


@pytest.mark.slow
def test_after_a_pilot_of_ten_problems_the_estimate_is_good_to_a_quarter(models):
    write_records(map(doubling, range(50)))
    models.add("gen", reasoning, input_price=1, output_price=10, max_tokens=100_000, context_tokens=200_000)
    models.add("sage", lambda body: diagnosis(), family="other", input_price=1, output_price=1)
    guess = api.estimate(design(50))
    costs = {re.sub(r" effort", "", one.model): one.cost for one in guess.by_model}
    assert costs["gen, high"] > 4 * costs["gen, low"] > costs["sage"]
    api.experiment(design(50), pilot=10)
    learnt = api.estimate(design(50))
    assert [one.is_learnt for one in guess.by_model + learnt.by_model] == [False] * 3 + [True] * 3
    paid = api.report()["study"]["paid"] + api.experiment(design(50))["study"]["paid"]
    assert learnt.expected_cost == pytest.approx(paid, rel=0.25)
    assert guess.expected_cost != pytest.approx(paid, rel=0.25)


def test_an_embedded_model_gets_more_room_for_a_whole_program_than_for_a_function():
    write_files("p", {"statement.md": "Double it.", "sample.in": "2", "sample.ans": "4"})
    settings = settings_for(RunOptions(), "", Config())
    sets = (load(api.ProblemSet(write_records([doubling()]))), load(api.ProblemSet("p")))
    assert [with_room_for(settings, problems).generator.max_tokens for problems in sets] == [400, 1000]
