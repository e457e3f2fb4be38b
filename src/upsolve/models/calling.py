"""One try at a model call: from a request to what is sent, and from what comes back to a reply."""

import time
from collections import defaultdict
from dataclasses import replace
from typing import Any

from upsolve.models.adapting import Adaptation
from upsolve.models.catalog import OLLAMA_PROVIDERS, api_key_for, is_own_server
from upsolve.models.embedded.pool import EmbeddedModels
from upsolve.models.failures import Failure
from upsolve.models.litellm_process import LitellmProcess
from upsolve.models.model import Message, ModelSpec, Reply, Request, Usage, estimate_tokens
from upsolve.models.pricing import cost_of
from upsolve.models.redaction import withheld, without_credentials, without_keys, without_parameters
from upsolve.models.schemas import on_grid, without_bounds
from upsolve.models.transports import Completion, Endpoint, directly, through_litellm
from upsolve.stopping import Stop, in_background
from upsolve.text import encodable

# A chat template adds its own system prompt where there is none, and Granite's is five times as long as this.
_SHORT_SYSTEM_PROMPT = Message("system", "You are a helpful AI assistant.")
# How many of the likeliest tokens are asked for. Some providers give no more than five.
_HOSTED_CANDIDATES = 5
_EMBEDDED_CANDIDATES = 20


class Caller:
    def __init__(self, litellm_apart: bool = False) -> None:
        self.embedded = EmbeddedModels()
        self._litellm = LitellmProcess() if litellm_apart else None
        self._adaptations: dict[str, Adaptation] = defaultdict(Adaptation)

    def call(self, spec: ModelSpec, request: Request, seconds: float, stop: Stop) -> Reply:
        """Return the reply or raise Failure. A refused setting costs nothing, so it is adapted within the same try."""
        wanted = _settings(spec, request)
        started = time.monotonic()
        while True:
            adaptation = self._adaptations[spec.name]
            sent = adaptation.applied(wanted)
            try:
                completion = self._send(spec, request, sent, seconds - (time.monotonic() - started), stop)
            except Failure as failure:
                words = without_credentials(str(failure), spec.alias.api_key_env).strip()
                words = without_parameters(words, spec.alias.parameters)
                learnt = None
                if failure.status in (400, 422):
                    learnt = self._adaptations[spec.name].after(words, sent, may_lower=spec.alias.max_tokens is None)
                if learnt is None:
                    raise Failure(words, failure.status, failure.retry_after, failure.cut_off) from None
                self._adaptations[spec.name] = learnt
            else:
                reply = _read(spec, request, completion, time.monotonic() - started)
                sent = sent | withheld({name: sent[name] for name in spec.alias.parameters if name in sent})
                return replace(reply, sent=sent, notes=reply.notes + adaptation.notes(wanted))

    def close(self) -> None:
        self.embedded.close()
        if self._litellm:
            self._litellm.close()

    def _send(
        self, spec: ModelSpec, request: Request, settings: dict[str, Any], seconds: float, stop: Stop
    ) -> Completion:
        body = {"messages": _messages(spec, request), **settings}
        if spec.embedded:
            tokens = prompt_tokens(request) + estimate_tokens(request.opening) + spec.max_tokens
            return self.embedded.complete(spec, body | {"copies": request.copies}, tokens, stop)
        if is_own_server(spec.alias):
            send = directly
        elif self._litellm:
            self._litellm.ready()
            send = self._litellm.send
        else:
            send = through_litellm
        endpoint = Endpoint(spec.alias.model, spec.alias.api_base, api_key_for(spec), max(seconds, 0.01))
        stop.check()
        try:
            # A client's own timeout is for each read, and some providers send a blank line every few seconds.
            return in_background(lambda: send(endpoint, body)).result(seconds)
        except TimeoutError:
            raise Failure(f"no whole reply within its timeout of {spec.alias.timeout:g} s", cut_off=True) from None


def prompt_tokens(request: Request) -> int:
    return sum(estimate_tokens(message.content) for message in request.messages)


def _opening(spec: ModelSpec, request: Request) -> str:
    """A small model spends most of its time on prose and on copying docstrings unless its reply is begun for it."""
    if spec.embedded:
        return request.opening
    return ""


def _messages(spec: ModelSpec, request: Request) -> list[dict[str, str]]:
    messages = list(request.messages)
    if spec.embedded and messages[0].role != "system":
        messages.insert(0, _SHORT_SYSTEM_PROMPT)
    opening = _opening(spec, request)
    if opening:
        messages.append(Message("assistant", opening))
    return [{"role": message.role, "content": encodable(message.content)} for message in messages]


def _settings(spec: ModelSpec, request: Request) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "temperature": spec.temperature,
        "max_tokens": spec.max_tokens,
        "seed": request.seed,
    }
    if spec.alias.reasoning_effort:
        settings["reasoning_effort"] = spec.alias.reasoning_effort
    if request.schema:
        if spec.embedded:
            schema = on_grid(request.schema)
        else:
            schema = without_bounds(request.schema)
        settings["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    if request.logprobs:
        settings["logprobs"] = True
        settings["top_logprobs"] = _EMBEDDED_CANDIDATES if spec.embedded else _HOSTED_CANDIDATES
    if _opening(spec, request):
        settings["stop"] = ["\n```"]
    if spec.provider in OLLAMA_PROVIDERS:  # or else it cuts the prompt to its own default, and does not say so
        settings["num_ctx"] = spec.context_tokens
    return settings | spec.alias.parameters


def _read(spec: ModelSpec, request: Request, completion: Completion, seconds: float) -> Reply:
    text = encodable(without_keys(completion.text, spec.alias.api_key_env))
    opening = _opening(spec, request)
    if opening:
        text = opening + text.removeprefix(opening) + ("\n```" if completion.finish_reason == "stop" else "")
    tokens = completion.tokens
    notes: tuple[str, ...] = ()
    if not any(tokens):
        # An empty reply may have spent its whole allowance on reasoning.
        tokens = (prompt_tokens(request), estimate_tokens(text) if text.strip() else spec.max_tokens)
        notes = ("token counts are estimates: the provider sent none",)
    return Reply(
        text=text,
        finish_reason=completion.finish_reason,
        usage=Usage(*tokens, cost_of(spec, completion, tokens), seconds),
        served_by=spec.alias.weights or completion.served_by,
        notes=notes,
        logprobs=completion.logprobs,
        system_fingerprint=completion.system_fingerprint,
    )
