import os

import pytest
from hypothesis import settings
from scripted import DATA, ScriptedModels

from upsolve.judge.local.judge import LocalJudge

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    assert (DATA / "HumanEval.jsonl.gz").exists(), f"no test data in {DATA}; see docs/development.md"
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ:
            if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")) or name == "UPSOLVE_CONFIG":
                patch.delenv(name)
        patch.setenv("UPSOLVE_DATA", str(DATA))
        patch.setenv("UPSOLVE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def models():
    scripted = ScriptedModels()
    yield scripted
    scripted.server.shutdown()
    scripted.server.server_close()


@pytest.fixture(scope="session")
def judge(_environment):
    with LocalJudge() as local:
        yield local


@pytest.fixture
def stand_in(judge):
    made = []

    def start(kind):
        made.append(kind(judge))
        return made[-1]

    yield start
    for site in made:
        site.close()
