"""What a study may cost, before it starts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from upsolve.critic.confidence import calls_for_confidence
from upsolve.critic.model_critic import TRIES
from upsolve.db.connection import Database
from upsolve.models.catalog import is_own_server, listing_of
from upsolve.models.model import ModelSpec, estimate_tokens
from upsolve.models.pricing import highest_price_of, price_of
from upsolve.problems.contest_sets import with_revision
from upsolve.runs.plan import Plan, with_problems_hashed
from upsolve.runs.resolving import strategy_named, with_versions
from upsolve.trace.habits import Habits, Stage, Use
from upsolve.trace.problem_store import hash_of
from upsolve.trace.reuse import EarlierStudies
from upsolve.trace.settings import RunSettings

# Guesses: a reply's length, what a verdict and a diagnosis add to a prompt, and the reasoning before a reply.
_REPLY_TOKENS = 600
_FEEDBACK_TOKENS = 300
_TURN_TOKENS = _REPLY_TOKENS + _FEEDBACK_TOKENS
_REASONING_TOKENS = {"low": 1500, "medium": 5000, "high": 12_000, "xhigh": 24_000}


@dataclass(frozen=True)
class ModelCost:
    """What one model is expected to take. `is_learnt` says that earlier solves gave the length of all its replies."""

    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    is_learnt: bool


@dataclass(frozen=True)
class CostEstimate:
    """A cost is None if a price is unknown."""

    runs: int
    problems: int
    # These three hold if every problem uses all its rounds or tokens.
    calls: int
    typical_cost: float | None
    highest_cost: float | None
    # These two allow for solves that pass as often as the trace's did, and for calls that cells share.
    expected_cost: float | None
    by_model: list[ModelCost]
    # At least so many of the calls are in the trace already. The costs above include what they cost then.
    reused_calls: int = 0
    reused_cost: float | None = 0.0

    def remark_on(self, cap: float | None) -> str:
        if cap is None or self.typical_cost is None or self.typical_cost <= cap:
            return ""
        share = cap / self.typical_cost
        return f"The cap of ${cap:g} covers only {share:.0%} of that, so the work may stop early until you raise it."


def with_reuse(estimate: CostEstimate, plan: Plan, db: Database) -> CostEstimate:
    if plan.study is None or not plan.study.reuses:
        return estimate
    earlier = EarlierStudies(db, plan.study.kind)
    calls: dict[str, float | None] = {}
    for run in with_problems_hashed(plan.runs, hash_of):
        calls |= earlier.reusable_calls(with_versions(run.settings), run.stored_tasks)
    return replace(estimate, reused_calls=len(calls), reused_cost=_total(list(calls.values())))


@dataclass(frozen=True)
class _Call:
    model: ModelSpec
    prompt_tokens: int
    # How often it may be asked.
    tries: int = 1

    @property
    def reply_tokens(self) -> int:
        return min(_REPLY_TOKENS + _reasoning_tokens_of(self.model), self.model.max_tokens)


@dataclass(frozen=True)
class _Step:
    """A step is all the calls to one model that lead to one round's attempt."""

    settings: RunSettings
    round: int
    stage: Stage
    model: ModelSpec
    calls: Sequence[_Call]
    # Another cell makes the same calls, and they are paid for once.
    is_shared: bool = False

    @property
    def guessed_use(self) -> Use:
        calls = self.calls
        return Use(len(calls), sum(call.prompt_tokens for call in calls), sum(call.reply_tokens for call in calls))


def estimate_cost(
    runs: Sequence[RunSettings], statements: Sequence[str], db: Database | None = None, from_given: bool = False
) -> CostEstimate:
    """`statements` has one for each solve of a run. `from_given` is for a comparison, whose first attempts exist."""
    solves = len(statements)
    statement = sum(map(estimate_tokens, statements)) // solves + _FEEDBACK_TOKENS
    steps = list(_steps_for_one_problem(runs, statement, from_given))
    habits = db and Habits(db, with_revision(runs[0].source))
    typical = []
    highest = []
    expected: dict[ModelSpec, list[tuple[float, Use, bool]]] = {}
    for step in steps:
        learnt = habits.use(step.model, step.stage, step.settings) if habits else None
        use = learnt or step.guessed_use
        typical.append(price_of(step.model, round(use.input_tokens), round(use.output_tokens)))
        for call in step.calls:
            longest_prompt = min(2 * call.prompt_tokens, call.model.context_tokens)
            highest += [highest_price_of(call.model, longest_prompt, call.model.max_tokens)] * call.tries
        times = float(solves * (not step.is_shared))
        if habits and not from_given:
            times *= habits.share_reaching(step.round, step.settings)
        expected.setdefault(step.model, []).append((times, use, learnt is not None))
    by_model = [_model_cost(model, uses) for model, uses in expected.items()]
    calls = solves * sum(len(step.calls) for step in steps)
    expected_cost = _total([one.cost for one in by_model])
    return CostEstimate(
        len(runs), solves, calls, _total(typical, solves), _total(highest, solves), expected_cost, by_model
    )


def _model_cost(model: ModelSpec, uses: Sequence[tuple[float, Use, bool]]) -> ModelCost:
    calls = round(sum(times * use.calls for times, use, _ in uses))
    read = round(sum(times * use.input_tokens for times, use, _ in uses))
    written = round(sum(times * use.output_tokens for times, use, _ in uses))
    name = model.label
    if model.alias.reasoning_effort:
        name += f", {model.alias.reasoning_effort} effort"
    return ModelCost(name, calls, read, written, price_of(model, read, written), all(learnt for *_, learnt in uses))


def _reasoning_tokens_of(model: ModelSpec) -> int:
    effort = model.alias.reasoning_effort
    if effort is None and not model.embedded and not is_own_server(model.alias):
        if listing_of(model.alias, model.provider).get("supports_reasoning"):
            effort = "low"
    return _REASONING_TOKENS.get(effort or "", 0)


def _steps_for_one_problem(runs: Sequence[RunSettings], statement: int, from_given: bool) -> Iterator[_Step]:
    made: set[object] = set()
    for settings in runs:
        if settings.generator is None:
            continue
        authors = tuple((critic.author, critic.works_first) for critic in settings.model_critics)
        if from_given and authors and authors in made:  # another way to a confidence in the same diagnoses
            for critic in settings.model_critics:
                calls = [_Call(model, statement + _TURN_TOKENS) for model in calls_for_confidence(critic)]
                yield _Step(settings, 1, "critic", critic, calls)
            continue
        first_attempt = _Call(settings.generator, statement)
        first = (settings.generator, settings.seed, settings.language, settings.prompt_set)
        opening = [_Call(settings.generator, statement + _TURN_TOKENS)] * strategy_named(settings.strategy).calls_once
        calls = opening if from_given or first in made else [first_attempt, *opening]
        if calls:
            yield _Step(settings, 0, "first attempt", settings.generator, calls)
        # Until the second repair, a solve with memory and one without make the same calls.
        first_repair = (first, settings.strategy, settings.feedback, *settings.critic_names)
        for step in _repair_steps([first_attempt, *opening], settings):
            yield replace(step, is_shared=step.round == 1 and first_repair in made)
        made |= {authors, first}
        if settings.rounds:
            made.add(first_repair)


def _repair_steps(opening: Sequence[_Call], settings: RunSettings) -> Iterator[_Step]:
    """Yield the steps of a solve that never passes, after the calls for its first attempt."""
    generator = opening[0].model
    statement = opening[0].prompt_tokens
    strategy = strategy_named(settings.strategy)
    asks = 1 if strategy.published else 1 + settings.reasks
    so_far = list(opening)
    for round in range(1, settings.rounds + 1):
        # A first attempt is often much shorter than the guess, so one round is always allowed for.
        if round > 1 and _uses_up_the_budget(so_far, settings):
            break
        prompt = statement + _turns_in_prompt(settings, round) * _TURN_TOKENS
        calls = [_Call(generator, prompt, asks), *[_Call(generator, prompt)] * strategy.calls_per_round]
        steps = [_Step(settings, round, "repair", generator, calls)]
        for critic in settings.model_critics:
            calls = [_Call(critic, prompt, TRIES), *(_Call(model, prompt) for model in calls_for_confidence(critic))]
            if critic.works_first:
                calls.append(_Call(critic, prompt))
            steps.append(_Step(settings, round, "critic", critic, calls))
        so_far += [call for step in steps for call in step.calls]
        yield from steps


def _uses_up_the_budget(calls: Sequence[_Call], settings: RunSettings) -> bool:
    tokens = sum(call.prompt_tokens + call.reply_tokens for call in calls)
    dollars = sum(price_of(call.model, call.prompt_tokens, call.reply_tokens) or 0 for call in calls)
    return tokens >= (settings.token_budget or float("inf")) or dollars >= (settings.cost_budget or float("inf"))


def _total(costs: list[float | None], times: int = 1) -> float | None:
    if None in costs:
        return None
    return times * sum((cost or 0 for cost in costs), 0.0)


def _turns_in_prompt(settings: RunSettings, round: int) -> int:
    if settings.resamples:
        return 0
    if settings.stateless:
        return 1
    return round
