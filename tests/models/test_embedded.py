"""The real embedded model, in its smallest size."""

import json
import sqlite3
from pathlib import Path

import pytest
from scripted import doubling, run_upsolve, write_records

from upsolve.config import Config, ModelAlias
from upsolve.errors import UpsolveError
from upsolve.models import weights
from upsolve.models.catalog import resolve_model
from upsolve.models.gateway import Gateway
from upsolve.models.model import Message, Request

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_converted_model_answers_sensibly_and_stops_with_its_gateway():
    spec = resolve_model("m", Config(models={"m": ModelAlias("local", weights=SMALLEST, max_tokens=16)}), temperature=0)
    gateway = Gateway()
    try:
        reply = gateway.complete(spec, Request((Message("user", "What is the capital of France?"),)))
    finally:
        gateway.close()
    assert ("Paris" in reply.text, reply.usage.cost, spec.family) == (True, 0, "smollm")
    assert not any(server.running for server in gateway._servers.values())


def test_the_loop_runs_with_it_as_generator_and_critic():
    Path("upsolve.toml").write_text(f'[models.local]\nmodel = "local"\nweights = "{SMALLEST}"\nmax_tokens = 220')
    impossible = doubling(test="def check(candidate):\n    assert candidate(3) == 'never'")
    arguments = ("--critic", "local", "--allow-same-family", "--rounds", 1, "--json")
    result = run_upsolve("solve", write_records([impossible]), *arguments)
    assert result.returncode == 0, result.stderr
    assert (json.loads(result.stdout)["attempts"], json.loads(result.stdout)["generator"]) == (2, f"local ({SMALLEST})")
    trace = sqlite3.connect("upsolve.db")
    assert 0 <= trace.execute("select confidence from diagnoses").fetchone()[0] <= 1
    assert "def double" in trace.execute("select code from attempts").fetchone()[0]


def test_a_refused_default_falls_back_and_says_so(monkeypatch):
    def refuse_the_preferred(name):
        if name == weights.PREFERRED:
            raise weights.HubError("the hub said no")

    monkeypatch.setattr(weights, "gguf_file", refuse_the_preferred)
    spec = resolve_model("local", Config())
    assert spec.label == f"local ({weights.FALLBACK})"
    assert spec.note.startswith("the hub said no; using the much weaker")


def test_weights_that_do_not_load_are_named():
    Path("bad.gguf").write_bytes(b"not a model")
    spec = resolve_model("m", Config(models={"m": ModelAlias("local", weights="bad.gguf")}))
    with pytest.raises(UpsolveError, match=r"bad\.gguf did not start"):
        Gateway().complete(spec, Request((Message("user", "hi"),)))
