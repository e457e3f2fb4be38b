"""Both engines, with the real embedded model in its smallest size."""

import contextlib
import fcntl
import json
import string
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from huggingface_hub import hf_hub_download
from scripted import SMALLEST, write_files
from tokenizers import Tokenizer

from upsolve.config import Config, ModelAlias
from upsolve.errors import InputError, UpsolveError
from upsolve.models.catalog import resolve_model
from upsolve.models.embedded.conversion import convert
from upsolve.models.embedded.engines import LlamaCpp, OpenVino, _network_folder, _turns, engine_for
from upsolve.models.embedded.model_file import describe
from upsolve.models.embedded.weights import gguf_file
from upsolve.models.failures import Failure
from upsolve.models.gateway import Gateway
from upsolve.models.model import Message, Request
from upsolve.models.schemas import list_of, object_of, text_of
from upsolve.stopping import Stop

# The tests run on one worker, so that the weights are converted once and each engine is shared.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("embedded")]


@pytest.fixture(scope="module", params=[OpenVino, LlamaCpp])
def engine(request):
    """Choose the engine, and give it room for one context and no more."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UPSOLVE_ENGINE", "llama.cpp" if request.param is LlamaCpp else "")
        patch.setattr(request.param, "ROOM_TOKENS", 0)
        yield request.param


@pytest.fixture(scope="module")
def gateway(engine):
    with contextlib.closing(Gateway()) as opened:
        yield opened
        child = running_engine(opened).child
    assert not child.running


@pytest.fixture
def file():
    return describe(gguf_file(SMALLEST))


def model(weights=SMALLEST, max_tokens=8, temperature=0, context_tokens=256):
    alias = ModelAlias("local", weights=str(weights), max_tokens=max_tokens, context_tokens=context_tokens)
    return resolve_model("m", Config(models={"m": alias}), temperature=temperature)


def ask(gateway, spec, question, **request):
    return gateway.complete(spec, Request((Message("user", question),), **request))


def running_engine(gateway):
    (engine,) = gateway._caller.embedded._engines.values()
    return engine


def test_it_answers_sensibly(gateway, engine):
    reply = ask(gateway, model(), "What is the capital of France?")
    assert ("Paris" in reply.text, reply.usage.cost, model().family) == (True, 0, "smollm")
    assert type(running_engine(gateway)) is engine


def test_a_reply_goes_on_from_its_opening_and_ends_with_the_code_block(gateway):
    opening = "```python\ndef add(a, b):\n    return"
    reply = ask(gateway, model(max_tokens=100), "Write add(a, b) in Python, then explain it.", opening=opening)
    assert (reply.text.startswith(opening), reply.text.count("```"), reply.text[-4:]) == (True, 2, "\n```")


def test_a_reply_cut_short_says_so(gateway):
    reply = ask(gateway, model(max_tokens=5), "Tell a long story.")
    assert (reply.finish_reason, reply.usage.output_tokens) == ("length", 5)


def test_the_seed_decides_a_warm_reply(gateway):
    stories = [ask(gateway, model(temperature=1), "Tell a story.", seed=seed).text for seed in (0, 1, 1, 2)]
    # The first call fills the prompt cache, which can change the arithmetic.
    assert stories[1] == stories[2] != stories[3]


def test_a_reply_is_held_to_its_schema(gateway):
    chance = {"type": "number", "minimum": 0, "maximum": 1}
    schema = object_of(cities=list_of(text_of(6), 2, 2), chance=chance)
    reply = json.loads(ask(gateway, model(max_tokens=80), "Name cities.", schema=schema).text)
    assert (list(reply), len(reply["cities"]), 0 <= reply["chance"] <= 1) == (["cities", "chance"], 2, True)


def test_it_gives_the_log_probabilities_of_its_likeliest_first_tokens(gateway):
    question = "What is the capital of France?"
    reply = ask(gateway, model(max_tokens=1), question, opening="The capital of France is", logprobs=True)
    chances = {token: np.exp(logprob) for token, logprob in reply.logprobs}
    assert (len(reply.logprobs), max(chances, key=chances.get)) == (20, " Paris")
    assert 0.5 < chances[" Paris"] < sum(chances.values()) <= 1.001


def test_requests_made_at_once_get_their_own_answers_even_when_they_do_not_all_fit(gateway):
    spec = model()
    capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo", "Germany": "Berlin"}
    asked = list(capitals) * 2
    with ThreadPoolExecutor(len(asked)) as threads:
        replies = threads.map(lambda country: ask(gateway, spec, f"What is the capital of {country}?"), asked)
    assert [capitals[country] in reply.text for country, reply in zip(asked, replies, strict=True)] == [True] * 8


def test_an_engine_that_dies_during_a_call_is_started_again(gateway, monkeypatch):
    ask(gateway, model(max_tokens=1), "Hello")
    process = psutil.Process(running_engine(gateway).child.process.pid)
    process.suspend()
    with ThreadPoolExecutor(1) as threads:
        # The engine is stopped, so a request that has passed the check for a running engine cannot be answered.
        checked = threading.Event()
        running = running_engine(gateway)
        original = running.complete
        monkeypatch.setattr(running, "complete", lambda *call: checked.set() or original(*call))
        counting = threads.submit(ask, gateway, model(), "Count.", opening="1, 2, 3, 4, 5, 6, 7,")
        assert checked.wait(90)
        process.kill()
    assert "7, 8, 9" in counting.result().text
    assert running_engine(gateway).child.process.pid != process.pid


def test_a_prompt_that_is_too_long_is_refused_and_the_next_is_answered(gateway):
    ask(gateway, model(max_tokens=1), "Hello")
    with pytest.raises(Failure) as refusal:
        complete(running_engine(gateway), "word " * 600)
    assert refusal.value.status == 400
    assert complete(running_engine(gateway), "Hello").tokens[1] == 1


def safetensors(tensors):
    header = {}
    data = b""
    for name, weights in tensors.items():
        halves = (weights.astype(np.float32).view(np.uint32) >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": weights.shape, "data_offsets": [len(data), len(data) + len(halves)]}
        data += halves
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


GRANITE = {
    "model_type": "granite", "num_hidden_layers": 2,
    "attention_multiplier": 1 / 32, "embedding_multiplier": 12.0, "residual_multiplier": 0.25, "logits_scaling": 8.0,
}  # fmt: skip
PLAIN_TEMPLATE = "{% for message in messages %}{{ message.content }}{% endfor %}"


@pytest.fixture(scope="module")
def tiny_granite(tmp_path_factory):
    documents = {"tokenizer_config.json": json.dumps({"chat_template": PLAIN_TEMPLATE})}
    return tiny_model(tmp_path_factory.mktemp("granite"), GRANITE, documents)


@pytest.fixture(scope="module")
def tiny_smollm3(tmp_path_factory):
    """Its fourth layer has no positions, and its template has a file of its own."""
    template = "{% if enable_thinking is not defined or enable_thinking %}think{% endif %}{% generation %}"
    documents = {
        "tokenizer_config.json": "{}",
        "chat_template.jinja": template + PLAIN_TEMPLATE + "{% endgeneration %}",
    }
    family = {"model_type": "smollm3", "num_hidden_layers": 4}
    return tiny_model(tmp_path_factory.mktemp("smollm3"), family, documents, spread=0.4)


def tiny_model(folder, family, documents, spread=1.0):
    """Make a model with random weights, whose tokens are letters."""
    tokens = [*string.ascii_letters, "\u0120", "\u010a", "ab"]  # the two odd ones stand for a space and a newline
    width = 128
    config = family | {
        "vocab_size": len(tokens) + 1, "max_position_embeddings": 256, "hidden_size": width,
        "intermediate_size": width, "num_attention_heads": 2, "num_key_value_heads": 1,
        "rms_norm_eps": 1e-5, "rope_theta": 1e4, "bos_token_id": len(tokens), "eos_token_id": len(tokens),
    }  # fmt: skip
    vocabulary = {"vocab": {token: number for number, token in enumerate(tokens)}, "merges": [["a", "b"]]}
    end = {"id": len(tokens), "content": "<|end_of_text|>", "special": True}
    files = documents | {
        "config.json": json.dumps(config),
        "tokenizer.json": json.dumps({"model": vocabulary, "added_tokens": [end]}),
    }
    random = np.random.default_rng(0)
    tensors = {
        "model.embed_tokens": random.normal(0, 0.1, (len(tokens) + 1, width)),
        "model.norm": np.ones(width),
        "lm_head": random.normal(0, spread**2, (len(tokens) + 1, width)),
    }
    for layer in (f"model.layers.{number}" for number in range(config["num_hidden_layers"])):
        for part in ("input_layernorm", "post_attention_layernorm"):
            tensors[f"{layer}.{part}"] = np.ones(width)
        for part in ("self_attn.q_proj", "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"):
            tensors[f"{layer}.{part}"] = random.normal(0, 0.15 * spread, (width, width))
        for part in ("self_attn.k_proj", "self_attn.v_proj"):
            tensors[f"{layer}.{part}"] = random.normal(0, 0.3 * spread, (width // 2, width))
    files["model.safetensors"] = safetensors({f"{name}.weight": weights for name, weights in tensors.items()})
    write_files(folder, files)
    convert({name: folder / name for name in files}, "Q8_0", folder / "tiny.gguf")
    return describe(folder / "tiny.gguf")


def complete(running, text, **settings):
    body = {"messages": [{"role": "user", "content": text}], "max_tokens": 1, "temperature": 0}
    return running.complete(body | settings, 1, 90, Stop())


def complete_once(engine, file, text, **settings):
    engine.prepare(file)
    running = engine(file, 256)
    with contextlib.closing(running.child):
        return complete(running, text, **settings)


@pytest.mark.parametrize("family", ["tiny_granite", "tiny_smollm3"])
def test_openvino_computes_each_family_as_llama_cpp_does(family, request):
    tiny = request.getfixturevalue(family)
    assert tiny.of_known_family
    text = "the quick brown fox"
    replies = [complete_once(engine, tiny, text, logprobs=True, top_logprobs=20) for engine in (OpenVino, LlamaCpp)]
    assert [reply.tokens[0] for reply in replies] == [len(text)] * 2
    ours, theirs = (dict(reply.logprobs) for reply in replies)
    likeliest = list(theirs)[:8]
    assert len(likeliest) == 8
    assert [ours[token] for token in likeliest] == pytest.approx([theirs[token] for token in likeliest], abs=0.15)


@pytest.mark.parametrize("kind", [OpenVino, LlamaCpp])
def test_a_chat_template_does_not_learn_the_date(kind, tiny_granite):
    """The template lengthens the prompt by a letter for each date that is the fixed one."""
    template = (
        "{% if strftime_now is defined and strftime_now('%B %d, %Y') == 'January 01, 2025' %}x{% endif %}"
        "{% if date_string == '01 Jan 2025' %}y{% endif %}"
        "{% for message in messages %}{{ message.content }}{% endfor %}"
    )
    assert complete_once(kind, replace(tiny_granite, chat_template=template), "z").tokens[0] == 3


def test_weights_whose_tensors_are_cut_short_are_named(tiny_granite):
    Path("bad.gguf").write_bytes(Path(tiny_granite.path).read_bytes()[:-50_000])
    with pytest.raises(UpsolveError, match=r"bad\.gguf did not start"):
        ask(Gateway(), model("bad.gguf"), "hi")


def test_an_engine_that_cannot_load_its_file_gives_its_exit_status(tiny_granite):
    with pytest.raises(UpsolveError, match=r"missing\.gguf did not start: .*\(exit status"):
        LlamaCpp(replace(tiny_granite, path="missing.gguf"), 256)


def test_openvino_tells_neighbouring_positions_apart_far_into_a_prompt(monkeypatch):
    """In bfloat16 it cannot, past 256 tokens, and digits come out in the wrong order."""
    monkeypatch.delenv("UPSOLVE_ENGINE", raising=False)
    numbers = np.random.default_rng(0).integers(100_000, 999_999, 4)
    filler = "The weather was mild and the road was long. " * 110
    listed = ", ".join(map(str, numbers))
    question = f"{filler}\nThe numbers are {listed}. Repeat them."
    with contextlib.closing(Gateway()) as gateway:
        spec = model(max_tokens=24, context_tokens=4096)
        reply = ask(gateway, spec, question, opening=f"The numbers are {numbers[0]},")
    assert reply.usage.input_tokens > 1024
    assert reply.text.startswith(f"The numbers are {listed}")


def test_guessing_from_the_prompt_changes_no_reply_and_no_count(monkeypatch):
    monkeypatch.delenv("UPSOLVE_ENGINE", raising=False)
    code = "def mean(values):\n    return sum(values) / len(values)"
    question = f"```python\n{code}\n```\nRepeat that function exactly."
    request = {"opening": "```python\ndef mean(", "copies": True}
    spec = model(max_tokens=30, temperature=0.7)

    def replies():
        answers = [ask(gateway, spec, question, seed=seed, **request) for seed in range(4)]
        return [(answer.text, answer.usage.output_tokens) for answer in answers]

    with contextlib.closing(Gateway()) as gateway:
        ask(
            gateway, spec, question, **request
        )  # the first call fills the prompt cache, which can change the arithmetic
        with_guesses = replies()
        ask(gateway, model(max_tokens=1), "Hello", logprobs=True)  # this ends the guessing
        ask(gateway, spec, question, **request)
        assert with_guesses == replies()
    assert any(code in text for text, _ in with_guesses)


def counted(last):
    return ", ".join(map(str, range(1, last + 1)))


def test_a_reply_that_is_under_way_when_a_second_request_comes_is_whole(monkeypatch):
    monkeypatch.delenv("UPSOLVE_ENGINE", raising=False)
    with contextlib.closing(Gateway()) as gateway, ThreadPoolExecutor(1) as threads:
        ask(gateway, model(max_tokens=1), "Hello", copies=True)
        engine = psutil.Process(running_engine(gateway).child.process.pid)
        idle_seconds = engine.cpu_times().user
        counting = threads.submit(ask, gateway, model(max_tokens=40), "Count.", opening=counted(14) + ",", copies=True)
        while engine.cpu_times().user < idle_seconds + 0.2 and not counting.done():
            time.sleep(0.01)
        assert "Paris" in ask(gateway, model(), "What is the capital of France?").text
    assert (counting.result().text, counting.result().usage.output_tokens) == (counted(24) + ",", 40)


def test_an_engine_waits_while_another_has_its_turn(monkeypatch):
    monkeypatch.delenv("UPSOLVE_ENGINE", raising=False)
    with contextlib.closing(Gateway()) as gateway, ThreadPoolExecutor(1) as threads:
        ask(gateway, model(max_tokens=1), "Hello")
        fcntl.lockf(_turns(), fcntl.LOCK_EX)
        try:
            asking = threads.submit(ask, gateway, model(max_tokens=1), "Hello")
            with pytest.raises(TimeoutError):
                asking.result(1)
        finally:
            fcntl.lockf(_turns(), fcntl.LOCK_UN)
        assert asking.result(90).usage.output_tokens == 1


def test_the_tokenizer_made_from_a_gguf_file_splits_as_the_publishers_does(file):
    OpenVino.prepare(file)
    ours = Tokenizer.from_file(str(_network_folder(file) / "tokenizer.json"))
    theirs = Tokenizer.from_file(hf_hub_download(SMALLEST, "tokenizer.json"))
    text = (
        "<|im_start|>user\ndef f(x):\n\tif x  >= 1024.5:   \r\n        return 'naïve 日本語 🙂'  # it's\n\n\n<|im_end|>"
    )
    assert ours.encode(text).ids == theirs.encode(text).ids


def test_other_families_go_to_llama_cpp(file, monkeypatch):
    monkeypatch.delenv("UPSOLVE_ENGINE", raising=False)
    assert (engine_for(file), engine_for(replace(file, of_known_family=False))) == (OpenVino, LlamaCpp)


def test_an_unknown_engine_is_named(file, monkeypatch):
    monkeypatch.setenv("UPSOLVE_ENGINE", "vllm")
    with pytest.raises(InputError, match="UPSOLVE_ENGINE is 'vllm'"):
        engine_for(file)


def test_openvino_is_loaded_without_its_telemetry():
    listing = (
        "import sys, upsolve.models.embedded.openvino_engine.serving\n"
        "print('openvino' in sys.modules, [name for name in sys.modules if name.startswith('openvino_telemetry.')])"
    )
    assert subprocess.check_output([sys.executable, "-c", listing], text=True) == "True []\n"
