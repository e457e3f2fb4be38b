"""After each failure, `auto` takes the step that has paid best: a fresh attempt, or a repair with or without advice."""

import functools
import itertools
import math
from dataclasses import replace

from upsolve.critic.consulting import advice_from
from upsolve.critic.policies import Choice, Opinion
from upsolve.models.model import ModelSpec, estimate_tokens
from upsolve.models.pricing import price_of
from upsolve.models.prompts.history import Advice, History
from upsolve.models.roles import Role
from upsolve.strategies.auto.choosing import decide
from upsolve.strategies.auto.decisions import DECISION
from upsolve.strategies.auto.experience import Experience
from upsolve.strategies.auto.lessons import lessons_for
from upsolve.strategies.auto.steps import FRESH, SEARCH, Claim, Course, Decision, Step
from upsolve.strategies.auto.weighing import Allowance
from upsolve.strategies.resample import fresh_attempt
from upsolve.strategies.solve import Solve
from upsolve.strategies.strategy import Strategy

_LEAST_CHANCE_OF_A_PATCH = 0.1


def auto(solve: Solve) -> None:
    history: History = ()
    course = Course()
    step = FRESH
    for round in itertools.count():
        if step.start is None:
            code = fresh_attempt(solve, round)
        else:
            code = solve.propose(_ending_with(step.start, history), round)
        turn = solve.submit(code, round)
        if solve.is_over(turn, round):
            return
        course = course.after(step, turn.feedback)
        step, advice = _next_step(solve, (*history, turn), course)
        history += (replace(turn, advice=advice),)


def _ending_with(start: int, history: History) -> History:
    """Move the turn to repair to the end, where prompts expect it. A moved turn loses its advice, which was tried."""
    if start == len(history) - 1:
        return history
    return (*history[:start], *history[start + 1 :], replace(history[start], advice=()))


def _next_step(solve: Solve, history: History, course: Course) -> tuple[Step, tuple[Advice, ...]]:
    """Decisions depend on what else the trace held at the time, so each is recorded and read back."""
    round = course.last
    fork = solve.settings.fork
    if fork and round == fork.round and (inherited := solve.journal.inherited_advice(round)) is not None:
        return Step(round), advice_from(inherited)
    heard: dict[str, Opinion | None] = {}
    if SEARCH in solve.settings.function_critics:  # it costs no token, so it is always worth asking
        heard[SEARCH] = next(iter(solve.critics.ask(solve.case(history, round), [SEARCH])), None)
    # Other solves go on meanwhile, so the trace is read again in each round.
    experience = functools.cache(lambda: _experience(solve, history[0].code))
    while True:
        decision = solve.journal.finding(
            round, f"{DECISION} {len(heard) + 1}", Decision, lambda: _decided(solve, experience(), course, heard)
        )
        critic = decision.step.critic
        if decision.action == "take":
            break
        assert critic is not None
        heard[critic] = next(iter(solve.critics.ask(solve.case(history, round), [critic])), None)
    followed = [replace(one, calibrated=decision.chance) for one in heard.values() if one and one.critic == critic]
    choice = Choice(tuple(followed), decision.reason, explored=decision.explored)
    solve.journal.record_choice(round, choice)
    solve.announce(choice)
    return decision.step, advice_from(opinion.diagnosis for opinion in followed)


def _decided(solve: Solve, experience: Experience, course: Course, heard: dict[str, Opinion | None]) -> Decision:
    claims = {
        critic: Claim(opinion.diagnosis.failure_class, opinion.diagnosis.confidence) if opinion else None
        for critic, opinion in heard.items()
    }
    round = course.last
    budget = solve.settings.token_budget or math.inf
    left = Allowance(solve.rounds - round, budget - solve.journal.tokens_until(round + 1))
    decision = decide(experience, course, claims, left, solve.journal.seed_for(round, DECISION))
    # A patch uses a round and no token. Where the tokens run out first, the round is cheap.
    chance_needed = decision.chance
    if solve.settings.token_budget or solve.settings.cost_budget:
        chance_needed = min(chance_needed, _LEAST_CHANCE_OF_A_PATCH)
    patch = heard.get(SEARCH)
    if patch and patch.calibrated >= chance_needed:
        step = Step(round, SEARCH)
        reason = f"{step.name} ({patch.calibrated:.0%} for no tokens)"
        return Decision("take", step, patch.calibrated, reason, harm=decision.harm)
    return decision


def _experience(solve: Solve, first_code: str) -> Experience:
    journal = solve.journal
    generator = solve.assistants.generator.model
    prices = {name: 0.0 for name in solve.settings.function_critics if name != SEARCH}
    prices |= {critic.label: _relative_price(critic, generator) for critic in solve.settings.model_critics}
    # A first attempt that the user supplied used no tokens, so its size is estimated.
    first_tokens = journal.tokens_until(0) or estimate_tokens(solve.brief.statement + first_code)
    lessons = lessons_for(journal.db, journal.run, journal.solve.problem_id, journal.solve.problem_hash)
    return Experience(lessons, prices, first_tokens)


def _relative_price(critic: ModelSpec, generator: ModelSpec) -> float:
    """Return the critic's token price relative to the generator's, at three input tokens to one output token.

    It is 1 unless both are priced.
    """
    critics_price, generators_price = (price_of(model, 3, 1) for model in (critic, generator))
    if critics_price and generators_price:
        return critics_price / generators_price
    return 1.0


AUTO = Strategy(auto, rounds=4, fills_a_budget=True, roles=(Role.GENERATOR,))
