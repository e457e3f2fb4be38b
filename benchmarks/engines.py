"""How fast the embedded models are: in each engine, on a repair that is made alone, and with two models at work.

uv run benchmarks/engines.py [engines|repairs|turns]...
"""

import contextlib
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from unittest import mock

import psutil
from harness import DATA, read_lines

from upsolve.config import Config
from upsolve.generator.generator import Generator
from upsolve.judge.disclosure import Brief, brief_of, disclose
from upsolve.judge.local.judge import LocalJudge
from upsolve.models.catalog import EMBEDDED_REPAIR_TEMPERATURE, resolve_model
from upsolve.models.embedded import BATCH_SIZE
from upsolve.models.gateway import Gateway
from upsolve.models.model import Message, ModelSpec, Reply, Request, Usage
from upsolve.models.prompts.history import Turn
from upsolve.models.prompts.sets import COMPACT
from upsolve.problems.problem import Program
from upsolve.runs.sets import load

ENGINES = {
    "OpenVINO": {},
    "llama.cpp": {"UPSOLVE_ENGINE": "llama.cpp"},
}
LONG_PROMPT = "The weather was mild and the road was long. " * 30
GENERATOR = resolve_model("local", Config(), temperature=0)
CRITIC = resolve_model("local-critic", Config(), temperature=0)
REPAIRS = 3


def timed_calls(gateway: Gateway, prompt: str, at_once: int, reply_tokens: int, model: ModelSpec = GENERATOR) -> Usage:
    """Each prompt begins with its own number, so that none is found in a cache."""
    model = replace(model, max_tokens=reply_tokens)
    requests = [Request((Message("user", f"{number}. {prompt}"),)) for number in range(at_once)]
    started = time.perf_counter()
    with ThreadPoolExecutor(at_once) as threads:
        replies = list(threads.map(lambda request: gateway.complete(model, request), requests))
    return replace(sum((reply.usage for reply in replies), Usage()), seconds=time.perf_counter() - started)


def engines() -> None:
    for name, variables in ENGINES.items():
        with mock.patch.dict(os.environ, variables), contextlib.closing(Gateway()) as gateway:
            timed_calls(gateway, "Hello.", 2, 8)  # loading is not timed
            reading = timed_calls(gateway, LONG_PROMPT, 2, 1)
            alone = timed_calls(gateway, "Tell a long story.", 1, 60)
            together = timed_calls(gateway, "Write an essay.", BATCH_SIZE, 60)
            memory = max(child.memory_info().rss for child in psutil.Process().children())
        print(
            f"{name}: reads {reading.input_tokens / reading.seconds:.0f} tokens/s, "
            f"writes {alone.output_tokens / alone.seconds:.1f} alone and "
            f"{together.output_tokens / together.seconds:.0f} with {BATCH_SIZE} at once; {memory / 1e9:.1f} GB resident"
        )


@dataclass
class Stopwatch:
    """A stopwatch stands for a journal. It has each prompt read first, so as to time the writing apart."""

    gateway: Gateway
    reading_seconds: float = 0.0
    writing: Usage = Usage()

    def ask(self, model: ModelSpec, request: Request, **_: object) -> Reply:
        self.reading_seconds += self.gateway.complete(replace(model, max_tokens=2), request).usage.seconds
        reply = self.gateway.complete(model, request)
        self.writing += reply.usage
        return reply

    @property
    def tokens_a_second(self) -> float:
        return self.writing.output_tokens / self.writing.seconds

    @property
    def seconds(self) -> float:
        return self.reading_seconds + self.writing.seconds


def wrong_answers() -> list[tuple[Brief, Turn]]:
    """Return CodeLlama's first wrong answers to HumanEval."""
    problems = {problem.id: problem for problem in load("humaneval")}
    failures = []
    with LocalJudge() as judge:
        for row in read_lines(next(DATA.glob("samples/*codellama*"))):
            problem = problems[row["task_id"]]
            verdict = judge.judge(problem, Program(row["solution"], "python"))
            if verdict.status == "WA":
                failures.append((brief_of(problem, "python"), Turn(row["solution"], disclose(verdict, "judge"))))
            if len(failures) == REPAIRS:
                break
    return failures


def repairs() -> None:
    model = replace(GENERATOR, temperature=EMBEDDED_REPAIR_TEMPERATURE)
    failures = wrong_answers()
    with contextlib.closing(Gateway()) as guessing, contextlib.closing(Gateway()) as plain:
        guessing.complete(replace(model, max_tokens=2), Request((Message("user", "Hello."),), copies=True))
        timed_calls(plain, "Hello.", 2, 2)  # an engine that has had two requests at once guesses no more
        fast = Stopwatch(guessing)
        slow = Stopwatch(plain)
        same = 0
        for brief, turn in failures:
            generators = (Generator(model, watch, "Python", COMPACT) for watch in (fast, slow))
            same += len({generator.propose(brief, (turn,), 1, style="small-edit") for generator in generators}) == 1
    print(
        f"repairs as in fix: {fast.tokens_a_second:.1f} tokens/s with guesses and "
        f"{slow.tokens_a_second:.1f} without, {fast.tokens_a_second / slow.tokens_a_second:.2f}x; "
        f"with the reading, {fast.seconds:.0f} s and {slow.seconds:.0f} s; {same} of {REPAIRS} are the same"
    )


def seconds_for(pair: list[ModelSpec]) -> float:
    with contextlib.closing(Gateway()) as gateway, ThreadPoolExecutor(2) as threads:
        for model in pair:
            timed_calls(gateway, "Hello.", 2, 2, model)
        started = time.perf_counter()
        list(threads.map(lambda model: timed_calls(gateway, "Write an essay.", 6, 40, model), pair))
        return time.perf_counter() - started


def turns() -> None:
    # Two engines with the same small weights, whose passes are short.
    small = resolve_model("local-small", Config(), temperature=0)
    pairs = {
        "local and local-critic": [GENERATOR, CRITIC],
        "local-small twice": [small, replace(small, context_tokens=2048)],
    }
    for name, pair in pairs.items():
        with (
            tempfile.TemporaryFile() as first,
            tempfile.TemporaryFile() as second,
            mock.patch("upsolve.models.embedded.engines._turns", side_effect=[first, second]),
        ):
            competing = seconds_for(pair)
        in_turns = seconds_for(pair)
        print(f"{name}: {competing:.1f} s competing and {in_turns:.1f} s in turns, {competing / in_turns:.2f}x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (engines, repairs, turns)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
