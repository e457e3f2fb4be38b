"""Fitting a history into a model's context."""

import bisect
import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

from upsolve.errors import ModelLimit, PromptNotSent
from upsolve.models.model import Message, ModelSpec, estimate_tokens
from upsolve.models.prompts.history import History, Turn
from upsolve.text import shorten


def fitted(
    model: ModelSpec, history: History, compose: Callable[[History, History], list[Message]], reserved: int = 0
) -> tuple[Message, ...]:
    """Return `compose(summarised, whole)`, with as many of the latest turns whole as there is room for."""
    room = model.context_tokens - model.max_tokens - reserved
    if model.system_prompt:
        room -= estimate_tokens(model.system_prompt)
    last = max(0, len(history) - 1)

    @functools.cache
    def fitting(step: int) -> tuple[Message, ...] | None:
        """Each step summarises one more turn, and once all but the last are summarised, drops one more."""
        first_whole = min(step, last)
        messages = compose(history[step - first_whole : first_whole], history[first_whole:])
        if _tokens_of(messages) <= room:
            return tuple(messages)
        return None

    # Trying every step in turn would make a long solve's time grow with the cube of its rounds.
    steps = range(2 * last + 1)
    if fitting(0):
        first = 0
    else:
        first = bisect.bisect_left(steps, True, key=lambda step: bool(fitting(step)))
    if first in steps and (messages := fitting(first)):
        return messages
    if history:
        for turn in _ever_shorter(history[-1], room):
            short = compose((), (turn,))
            if _tokens_of(short) <= room:
                return tuple(short)
    # A context that we only assumed is no limit of the model's.
    raise (PromptNotSent if model.context_assumed else ModelLimit)(
        f"the problem does not fit in the {model.context_tokens}-token context of {model.name}; "
        "if the model takes more, set context_tokens in upsolve.toml"
    )


def _tokens_of(messages: list[Message]) -> int:
    return sum(estimate_tokens(message.content) for message in messages)


def _ever_shorter(turn: Turn, room: int) -> Iterator[Turn]:
    turn = replace(turn, feedback=replace(turn.feedback, failures=turn.feedback.failures[:1]))
    for most in (room * 2, room, room // 4):
        findings = tuple(replace(finding, text=shorten(finding.text, most // 2)) for finding in turn.findings)
        yield replace(turn, code=shorten(turn.code, most), findings=findings)
