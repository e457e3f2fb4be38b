"""The child process in which OpenVINO serves one model, with all the requests in progress in one batch."""

import fcntl
import itertools
import os
import traceback
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import Any

import numpy as np
import openvino
import openvino_genai as genai
from jinja2.sandbox import ImmutableSandboxedEnvironment
from openvino_genai.py_openvino_genai import GenerationHandle
from tokenizers import Tokenizer

from upsolve.models.child import answer, next_call, pipe_to_parent
from upsolve.models.embedded.grammar import pattern_of
from upsolve.models.failures import Failure
from upsolve.models.transports import Completion

_TOKENS_IN_A_BLOCK = 32
_TOKENS_IN_A_PASS = 256
# How many tokens a pass guesses from the prompt, and checks. With AVX2 a fourth guess costs more than it saves.
_GUESSES_WHEN_COPYING = 3
_GUESSES_OTHERWISE = 1  # the least that the pipeline takes
_TOKENS_MATCHED_FOR_A_GUESS = 3
_ARITHMETIC = {
    # Activations are rounded to eight bits in groups of this many. Smaller groups are slower and hardly more exact.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
    # The default is bfloat16 where the processor has it, which cannot tell neighbouring positions apart past 256.
    "INFERENCE_PRECISION_HINT": "f32",
}


@dataclass(eq=False)
class _Reply:
    call: Connection
    body: dict[str, Any]
    prompt: list[int]
    most_tokens: int
    tokens: list[int] = field(default_factory=list)

    @property
    def ranks_tokens(self) -> bool:
        """Tell whether the reply is to end after one token, and give the candidates for that token."""
        return "top_logprobs" in self.body


class Batch:
    """Requests join between passes. A finished request's cache is kept for prompts that begin alike.

    For a reply that copies its prompt, each pass also checks a guess at the next tokens. A guess stands only if it is
    the token that is then sampled, so replies are as likely as without. Guessing needs a pipeline of its own, which
    slows a batch down and cannot rank tokens. So it is used only until the first need for either.
    """

    def __init__(self, folder: Path, room_tokens: int, chat_template: str) -> None:
        self._folder = folder
        self._room_tokens = room_tokens
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(chat_template)
        self._running: dict[_Reply, GenerationHandle] = {}
        self._numbers = itertools.count()
        self._may_guess = True
        self._guesses = False
        self._pipeline = self._new_pipeline()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def add(self, call: Connection, body: dict[str, Any]) -> None:
        prompt = self._tokenizer.encode(self._prompt(body["messages"])).ids
        most_tokens = min(body["max_tokens"], self._room_tokens - len(prompt))
        if most_tokens < 1:
            raise ValueError(f"a prompt of {len(prompt)} tokens does not fit in {self._room_tokens}")
        reply = _Reply(call, body, prompt, most_tokens)
        if self.busy or reply.ranks_tokens:
            self._may_guess = False
        guesses = self._may_guess and (self._guesses or body.get("copies", False))
        if guesses != self._guesses:
            self._guesses = guesses
            self._replace_pipeline()
        self._start(reply)

    def step(self) -> None:
        """Make one pass over the weights, and send the replies that it ended."""
        self._pipeline.step()
        for reply, handle in list(self._running.items()):
            completion = self._completion(reply, handle)
            if completion:
                del self._running[reply]
                handle.stop()
                answer(reply.call, completion)

    def _replace_pipeline(self) -> None:
        """A reply that is under way starts again."""
        under_way = [replace(reply, tokens=[]) for reply in self._running]
        self._running.clear()
        del self._pipeline  # first, so that the weights are not in memory twice
        self._pipeline = self._new_pipeline()
        for reply in under_way:
            self._start(reply)

    def _new_pipeline(self) -> genai.ContinuousBatchingPipeline:
        scheduler = genai.SchedulerConfig()
        scheduler.num_kv_blocks = self._room_tokens // _TOKENS_IN_A_BLOCK + 2
        scheduler.max_num_batched_tokens = _TOKENS_IN_A_PASS
        scheduler.enable_prefix_caching = True
        properties = _ARITHMETIC | {"prompt_lookup": self._guesses}
        return genai.ContinuousBatchingPipeline(self._folder, scheduler, "CPU", properties)

    def _start(self, reply: _Reply) -> None:
        prompt = openvino.Tensor(np.array([reply.prompt]))
        self._running[reply] = self._pipeline.add_request(next(self._numbers), prompt, self._sampling(reply))

    def _prompt(self, messages: list[dict[str, str]]) -> str:
        """A last message from the assistant is the start of its reply."""
        begun = ""
        if messages[-1]["role"] == "assistant":
            begun = messages.pop()["content"]
        return self._template.render(messages=messages, add_generation_prompt=True, strftime_now=True) + begun

    def _sampling(self, reply: _Reply) -> genai.GenerationConfig:
        body = reply.body
        config = self._pipeline.get_config()
        config.max_new_tokens = reply.most_tokens
        if self._guesses:
            config.max_ngram_size = _TOKENS_MATCHED_FOR_A_GUESS
            config.num_assistant_tokens = _GUESSES_WHEN_COPYING if body.get("copies") else _GUESSES_OTHERWISE
        if reply.ranks_tokens:
            # The engine tells only the log-probabilities of tokens that it chose, so let a beam choose each.
            beams = body["top_logprobs"]
            config.update_generation_config(max_new_tokens=1, num_beams=beams, num_return_sequences=beams)
        elif body["temperature"] > 0:
            # The cut-offs are llama.cpp's, so that a temperature means the same in both engines.
            config.update_generation_config(do_sample=True, top_k=40, top_p=0.95, min_p=0.05)
            config.temperature = body["temperature"]
            config.rng_seed = body["seed"]
        if "response_format" in body:
            pattern = pattern_of(body["response_format"]["json_schema"]["schema"])
            config.structured_output_config = genai.StructuredOutputConfig(regex=pattern)
        return config

    def _ranking(self, reply: _Reply, handle: GenerationHandle) -> Completion | None:
        if handle.get_status() == genai.GenerationStatus.RUNNING:
            return None
        beams = sorted(handle.read_all(), key=lambda beam: -beam.score)
        ranked = tuple((self._tokenizer.decode(beam.generated_ids), beam.score) for beam in beams)
        return Completion("".join(token for token, _ in ranked[:1]), "length", (len(reply.prompt), 1), "", ranked)

    def _completion(self, reply: _Reply, handle: GenerationHandle) -> Completion | None:
        if reply.ranks_tokens:
            return self._ranking(reply, handle)
        while handle.can_read():
            for output in handle.read().values():
                for token in output.generated_ids:
                    # A pass may give several tokens, and those after a stop are not part of the reply.
                    reply.tokens.append(token)
                    if stopped := self._stopped(reply):
                        return stopped
        if handle.get_status() == genai.GenerationStatus.RUNNING:
            return None
        reason = "length" if len(reply.tokens) >= reply.most_tokens else "stop"
        return Completion(self._tokenizer.decode(reply.tokens), reason, (len(reply.prompt), len(reply.tokens)), "")

    def _stopped(self, reply: _Reply) -> Completion | None:
        text = self._tokenizer.decode(reply.tokens)
        stopped_at = [text.index(stop) for stop in reply.body.get("stop", []) if stop in text]
        if not stopped_at:
            return None
        return Completion(text[: min(stopped_at)], "stop", (len(reply.prompt), len(reply.tokens)), "")


def serve(pipe: Connection) -> None:
    batch = Batch(*pipe.recv())
    pipe.send("ready")
    turns = recv_handle(pipe)
    while True:
        while not batch.busy or pipe.poll():
            call = next_call(pipe)
            try:
                batch.add(call, call.recv())
            except (ValueError, RuntimeError) as error:
                answer(call, Failure(str(error), status=400))
        fcntl.lockf(turns, fcntl.LOCK_EX)
        batch.step()
        fcntl.lockf(turns, fcntl.LOCK_UN)


if __name__ == "__main__":
    try:
        serve(pipe_to_parent())
    except EOFError:
        pass
    except Exception:
        # The last line is reported as the cause, and OpenVINO's destructors would write more.
        traceback.print_exc()
        os._exit(1)
