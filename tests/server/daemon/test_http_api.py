import json
import threading
from pathlib import Path

import pytest
from scripted import RIGHT, Refusal, doubling, eventually, repairing, write_files, write_records
from served import client_of

from upsolve import api
from upsolve.server import guard

JOB = {"critics": ["evidence"], "problems": "problems.jsonl", "generator": "gen"}


@pytest.fixture
def folder():
    Path("sets").mkdir()
    write_records(map(doubling, range(3)), "sets/problems.jsonl")
    return "sets"


def job_at(client, number=1):
    return client.get(f"/api/jobs/{number}").json()


@pytest.mark.slow
def test_a_job_is_added_watched_paused_resumed_and_its_solution_downloaded(models, folder):
    gate = threading.Event()
    models.add("gen", lambda body: gate.wait(90) and repairing(body), input_price=1, output_price=2)
    with client_of(api.serve, folders=[folder], workers=1) as client:
        estimate = client.post("/api/estimates", json=JOB).json()
        assert (estimate["problems"], client.get("/api/jobs").json()["total"]) == (3, 0)
        added = client.post("/api/jobs", json=JOB | {"max_cost": 2})
        assert (added.status_code, added.headers["Location"]) == (201, "/api/jobs/1")
        assert eventually(lambda: models.requests)
        run = client.get("/api/runs/1").json()
        assert (run["state"], run["in_progress"], run["job"]) == ("working", ["Double/0"], 1)

        assert client.post("/api/jobs/1/pause").json()["state"] == "paused"
        gate.set()
        assert eventually(lambda: client.get("/api/runs/1").json()["state"] == "paused")
        assert len(models.requests) == 1
        assert client.post("/api/jobs/1/resume", json={"max_cost": 5}).json()["max_cost"] == 5
        assert eventually(lambda: job_at(client)["state"] == "done")

        assert job_at(client)["spent"] == pytest.approx(6 * 140e-6)
        assert job_at(client)["spent"] < estimate["highest_cost"]
        solves = client.get("/api/runs/1/solves", params={"outcome": "solved"}).json()["solves"]
        assert [solve["verdicts"] for solve in solves] == [["WA", "AC"]] * 3
        solve = client.get("/api/solves/1").json()
        download = client.get("/api/solves/1/program")
        assert (solve["programs"], download.text) == (["round-0", "round-1"], solve["rounds"][1]["attempt"]["code"])
        assert 'filename="Double_0.py"' in download.headers["Content-Disposition"]
        assert client.get("/api/runs/1/report").json() == json.loads(json.dumps(api.report(1)))
        assert client.post("/api/jobs/1/cancel").status_code == 409


def test_a_request_names_no_plug_in_no_endpoint_and_no_path_outside_the_folders(models, folder, tmp_path):
    models.add("gen", [])
    write_records([doubling()], "outside.jsonl")
    Path("sets/link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    write_files("sets", {"part.py": "open('loaded', 'w')\ndef part(case): ..."})
    forbidden = [
        {"problems": "../outside.jsonl"},
        {"problems": str(tmp_path / "outside.jsonl")},
        {"problems": "link.jsonl"},
        {"critics": ["sets/part.py:part"]},
        {"strategy": "sets/part.py:part"},
        {"format": "sets/part.py:part"},
        {"prompt_set": "sets"},
        {"checker": "testlib:sets/part.py"},
        {"generator": f"huggingface/{models.url}"},
        {"critics": [f"huggingface/{models.url}@logprob"]},
    ]
    malformed = [{"api_base": models.url}, {"validator": "sets/part.py"}, {"rounds": "2"}, {"problems": models.url}]
    with client_of(api.serve, folders=[folder]) as client:
        statuses = [client.post("/api/jobs", json=JOB | change).status_code for change in forbidden + malformed]
        assert client.post("/api/jobs", json=JOB | {"limit": 0}).json()["error"].startswith("limit: ")
    assert statuses == [403] * len(forbidden) + [400] * len(malformed)
    assert (api.queue_list(), models.requests, Path("loaded").exists()) == ([], [], False)


def test_only_the_daemons_own_pages_may_change_the_queue(models, folder):
    models.add("gen", lambda body: RIGHT)
    with client_of(api.serve, folders=[folder]) as client:
        origins = ("https://elsewhere.invalid", "null", "chrome-extension://abc", str(client.base_url).rstrip("/"))
        answers = [client.post("/api/estimates", json=JOB, headers={"Origin": origin}) for origin in origins]
    assert [answer.status_code for answer in answers] == [403, 403, 403, 200]


def test_too_many_new_jobs_are_refused_and_reading_goes_on(monkeypatch):
    monkeypatch.setattr(guard, "NEW_JOBS_PER_MINUTE", 2)
    with client_of(api.serve) as client:
        answers = [client.post("/api/jobs", json={}) for _ in range(3)]
        assert [answer.status_code for answer in answers] == [400, 400, 429]
        assert (answers[-1].headers["Retry-After"], client.get("/api/jobs").status_code) == ("60", 200)


@pytest.mark.slow
def test_a_program_is_judged_against_a_set_that_the_daemon_was_started_with(folder):
    def judged(problem, code, **more):
        return client.post("/api/judge", json={"problem": problem, "code": code} | more)

    with client_of(api.serve, judge_sets=["sets/problems.jsonl"]) as client:
        assert client.get("/api/sets").json() == {"sets": {"problems.jsonl": [f"Double/{n}" for n in range(3)]}}
        verdicts = [judged("Double/1", f"def double(x): return {body}").json()["verdict"] for body in ("2 * x", "4")]
        assert verdicts == ["AC", "WA"]
        assert [judged("Double/9", "").status_code, judged("Double/1", "", set="mbpp").status_code] == [400, 404]
        assert client.get("/api/runs").json()["total"] == 0


def test_the_viewer_only_reads(models, folder):
    models.add("gen", [])
    api.queue_add("sets/problems.jsonl", generator="gen")
    with client_of(api.view) as client:
        paths = client.get("/openapi.json").json()["paths"]
        assert {method for methods in paths.values() for method in methods} == {"get"}
        assert [client.post(path).is_client_error for path in ("/api/jobs", "/api/jobs/1/cancel", "/")] == [True] * 3
        queue = client.get("/queue").text
        assert ("Job 1" in queue, "No daemon is running" in queue, "Cancel" in queue) == (True, True, False)
        assert job_at(client)["state"] == "queued"


@pytest.mark.slow
def test_a_job_with_no_credit_needs_a_person_until_it_is_resumed(models, folder):
    models.add("gen", [Refusal(402, "Insufficient Balance"), RIGHT])
    api.queue_add(api.ProblemSet("sets/problems.jsonl", limit=1), generator="gen")
    with client_of(api.serve) as client:
        assert eventually(lambda: job_at(client)["needs_person"])
        assert job_at(client)["state"] == "paused"
        for path in ("/", "/critics", "/runs/1", "/solves/1", "/no-such-page"):
            assert "Job 1 needs you." in client.get(path).text
        client.post("/api/jobs/1/resume")
        assert eventually(lambda: job_at(client)["state"] == "done")
        assert "needs you" not in client.get("/").text
