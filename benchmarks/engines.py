"""Compare CPU engines on the fallback model: the same repair-sized prompt, greedy, 96 new tokens.

uv run --with torch --with transformers --with ctranslate2 benchmarks/engines.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from upsolve.models.weights import FALLBACK, gguf_file

THREADS = min(8, len(os.sched_getaffinity(0)))
NEW_TOKENS = 96
PROMPT = (
    "<|im_start|>user\nExplain this module.\n"
    + Path(statistics.__file__).read_text()[:2400]
    + "<|im_end|>\n<|im_start|>assistant\n"
)
Engine = Callable[[int], str]


def xllamacpp_engine() -> Engine:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.verbosity = str(gguf_file(FALLBACK)), 4096, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = THREADS
    server = xllamacpp.Server(params)
    fixed = {"prompt": PROMPT, "temperature": 0, "ignore_eos": True, "cache_prompt": False}
    return lambda tokens: server.handle_completions({**fixed, "max_tokens": tokens})["choices"][0]["text"]


def ctranslate2_engine() -> Engine:
    import ctranslate2
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(FALLBACK)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(FALLBACK).convert(folder, quantization="int8", force=True)
        generator = ctranslate2.Generator(folder, intra_threads=THREADS)

    def generate(tokens: int) -> str:
        results = generator.generate_batch(
            [tokenizer.tokenize(PROMPT)], max_length=tokens, min_length=tokens, include_prompt_in_result=False
        )
        return tokenizer.decode(results[0].sequences_ids[0])

    return generate


def transformers_engine() -> Engine:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(THREADS)
    tokenizer = AutoTokenizer.from_pretrained(FALLBACK)
    model = AutoModelForCausalLM.from_pretrained(FALLBACK, dtype=torch.float32)
    inputs = tokenizer(PROMPT, return_tensors="pt")

    def generate(tokens: int) -> str:
        output = model.generate(**inputs, max_new_tokens=tokens, min_new_tokens=tokens, do_sample=False)
        return tokenizer.decode(output[0][inputs["input_ids"].shape[1] :])

    return generate


ENGINES = {"xllamacpp": xllamacpp_engine, "ctranslate2": ctranslate2_engine, "transformers": transformers_engine}


def measure(name: str) -> None:
    generate = ENGINES[name]()
    generate(1)
    started = time.perf_counter()
    generate(1)
    prompt = time.perf_counter() - started
    text = generate(NEW_TOKENS + 1)
    whole = time.perf_counter() - started - prompt
    print(f"{name}: prompt {prompt:.1f} s, {NEW_TOKENS / (whole - prompt):.1f} tokens/s, {text[:70]!r}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1])
    else:
        for engine in ENGINES:
            subprocess.run([sys.executable, __file__, engine], check=True)
