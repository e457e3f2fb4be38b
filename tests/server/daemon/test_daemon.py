import http.client
import itertools
import json
import os
import queue
import signal
import sqlite3
import threading
import time
from pathlib import Path

import pytest
import warm
from scripted import (
    RIGHT,
    WRONG,
    Refusal,
    doubling,
    eventually,
    from_companion,
    repairing,
    run_upsolve,
    write_files,
    write_records,
)
from served import exit_status, served

from upsolve import api
from upsolve.db.locks import is_held
from upsolve.runs.calibrating import Calibrations
from upsolve.server.daemon import service, triggers


def add(count=1, **options):
    file = f"{count}.jsonl"
    if not Path(file).exists():  # a daemon may be reading it for an earlier job
        write_records(map(doubling, range(count)), file)
    return api.queue_add(file, **{"generator": "gen", "critics": ["evidence"]} | options).job


def states():
    return [job.state for job in api.queue_list()]


def sql(statement):
    with sqlite3.connect("upsolve.db") as trace:
        return trace.execute(statement).fetchall()


def test_one_bad_job_or_an_outage_does_not_stop_the_others(models, monkeypatch):
    monkeypatch.setattr(service, "FIRST_RETRY_SECONDS", 1e4)
    models.add("gen", repairing)
    models.add("flaky", [Refusal(503, "down"), RIGHT])
    add(generator="flaky"), add(generator="nosuch"), add(2), add(3)
    Path("2.jsonl").write_text("{broken")
    waiting, unknown, broken = api.serve(port=0, until_idle=True).jobs
    assert states() == ["queued", "failed", "failed", "done"]
    assert [bool(waiting.next), "unknown model" in unknown.message, "line 1" in broken.message] == [True] * 3
    api.queue_resume(waiting.job)
    assert api.serve(port=0, until_idle=True).counts == {"done": 2, "failed": 2}


@pytest.mark.slow
def test_another_terminal_can_pause_resume_cancel_and_look(models):
    gate = threading.Semaphore(0)
    models.add("gen", lambda body: gate.acquire() and RIGHT)
    write_records(map(doubling, range(4)))
    assert (
        run_upsolve("queue", "add", "problems.jsonl", "--generator", "gen", "--limit", 3).stdout == "Job 1 is queued.\n"
    )
    with served(api.serve, workers=1):
        assert eventually(lambda: models.requests)
        assert json.loads(run_upsolve("status", "--json").stdout)["daemons"] == 1
        assert run_upsolve("queue", "pause", 1).stdout == "Job 1 is paused.\n"
        gate.release(9)
        assert eventually(lambda: not is_held(Path("upsolve.db"), "job-1"))
        assert (len(models.requests), "paused" in run_upsolve("queue", "list").stdout) == (1, True)
        api.queue_resume(1)
        assert eventually(lambda: states() == ["done"])
    assert (api.show()["solved"], len(models.requests), api.status().daemons) == (3, 3, 0)
    assert api.queue_cancel(add()).state == "cancelled"
    assert api.serve(port=0, until_idle=True).counts == {"done": 1, "cancelled": 1}
    assert [run_upsolve("queue", "pause", job).returncode for job in (1, 99)] == [2, 2]


@pytest.mark.slow
def test_two_daemons_never_take_the_same_job(models):
    models.add("gen", lambda body: RIGHT)
    with served(api.serve, jobs=2), served(api.serve, jobs=2):
        for _ in range(8):
            add()
        assert eventually(lambda: states() == ["done"] * 8)
        assert api.status().daemons == 2
    assert (len(models.requests), sql("select count(*) from runs")) == (8, [(8,)])


@pytest.mark.slow
def test_a_limit_on_calls_at_once_holds_across_jobs(models):
    open_calls, most = [], []
    two_at_once = threading.Barrier(2, timeout=90)

    def script(body):
        open_calls.append(1)
        most.append(len(open_calls))
        two_at_once.wait()
        time.sleep(0.3)  # time for a third to come, if it were let through
        open_calls.pop()
        return RIGHT

    models.add("gen", script)
    with open("upsolve.toml", "a") as config:
        config.write("[rate_limits.openai]\nconcurrent = 2\n")
    add(1), add(3)
    api.serve(port=0, until_idle=True)
    assert (len(most), max(most)) == (4, 2)


@pytest.mark.slow
def test_a_jobs_cap_pauses_it_and_the_daily_cap_waits_for_tomorrow(models):
    models.add("gen", lambda body: WRONG, input_price=0, output_price=5e4, max_tokens=20)
    job = add(max_cost=1.5, reasks=0)
    assert (api.serve(port=0, until_idle=True).jobs[0].state, len(models.requests)) == ("paused", 1)
    api.queue_resume(job, max_cost=9)
    status = api.serve(port=0, until_idle=True, daily_cost=2.5)
    assert (status.spent_today, status.jobs[0].state, "daily cap" in status.jobs[0].message) == (2, "queued", True)
    sql("update calls set started = '2000-01-01'"), sql("update jobs set not_before = 0")
    assert (api.serve(port=0, until_idle=True, daily_cost=2.5).counts, len(models.requests)) == ({"done": 1}, 4)


@pytest.mark.slow
def test_firings_that_were_missed_count_once(models):
    models.add("gen", repairing)
    add(cron="0 3 1 1 *")
    assert api.serve(port=0, until_idle=True).counts == {"waiting": 1}
    sql("update jobs set not_before = 1")
    for _ in range(2):
        assert api.serve(port=0, until_idle=True).counts == {"waiting": 1, "done": 1}


@pytest.mark.slow
def test_a_watched_folder_gives_one_job_for_each_arrival_and_refits_calibration(models, monkeypatch):
    monkeypatch.setattr(triggers, "SETTLE_SECONDS", 0.3)
    models.add("gen", repairing)
    refits, refit = [], Calibrations.refit
    monkeypatch.setattr(Calibrations, "refit", lambda *arguments: refits.append(refit(*arguments)))
    api.queue_add(write_files("inbox", {"half.zip.part": "x"}), watch=True, generator="gen")
    with served(api.serve, refit_minutes=0.002):
        write_records([doubling(0)], "inbox/a.jsonl")
        assert eventually(lambda: states() == ["waiting", "done"])
        refits.clear()
        assert eventually(lambda: len(refits) > 1)  # the first may have begun before the job ended
        write_records([doubling(1)], "inbox/b.jsonl")
        assert eventually(lambda: states() == ["waiting", "done", "done"])
    assert api.serve(port=0, until_idle=True).counts == {"waiting": 1, "done": 2}
    assert sql("select json_array_length(settings, '$.calibration.folds') from runs") == [(0,), (5,)]


def call(daemon, body=None, path="/", **headers):
    connection = http.client.HTTPConnection(daemon.removeprefix("http://"), timeout=30)
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


@pytest.mark.slow
def test_the_browser_extension_can_send_a_problem_and_a_web_page_cannot(models):
    models.add("gen", ["```python\nprint(input())\n```"])
    sent = from_companion()
    whole = json.dumps(sent | {"statement": "Echo.", "tests": [{"input": "a", "output": "a"}]})
    with served(api.serve) as daemon:
        assert "queue add --companion" in call(daemon, whole)[1]["error"]
        api.queue_add(companion=True, generator="gen")
        refused = [
            call(daemon, whole, Origin="https://elsewhere.invalid"),
            call(daemon, whole, Host="rebound.invalid"),
            call(daemon, whole, Content_Type="text/plain"),
            call(daemon, "", Content_Length=str(17 << 20)),
            call(daemon, "[" * 99_999),
        ]
        assert ([status for status, _ in refused], states()) == ([403, 403, 415, 413, 400], ["waiting"])
        assert call(daemon, whole, Origin="chrome-extension://abc") == (202, {"job": 2})
        assert eventually(lambda: call(daemon, path="/status")[1]["counts"] == {"waiting": 1, "done": 1})
    assert api.show()["unverified"] == 1


@pytest.mark.parametrize("url", ["https://elsewhere.invalid/problem/1", "echo.py"])
@pytest.mark.slow
def test_a_problem_of_any_other_site_is_saved_and_only_solving_it_needs_a_statement(models, url):
    models.add("gen", [])
    write_files(".", {"echo.py": "print(input())"})
    api.queue_add(companion=True, generator="gen")
    with served(api.serve) as daemon:
        assert call(daemon, json.dumps(from_companion() | {"url": url})) == (202, {"job": 2})
        assert eventually(lambda: states() == ["waiting", "failed"])
    (saved,) = Path("upsolve-inbox").iterdir()
    assert "has no statement" in api.queue_list()[1].message and saved.name.startswith("A_Echo-")
    assert api.judge(saved, source="echo.py").accepted == 1


@pytest.mark.slow
def test_any_address_but_loopback_needs_a_token(monkeypatch):
    with pytest.raises(api.InputError, match="UPSOLVE_TOKEN"):
        api.serve(host="0.0.0.0", port=0)
    monkeypatch.setenv("UPSOLVE_TOKEN", "a-long-enough-secret")
    with served(api.serve) as daemon:
        tokens = ("", "Bearer wrong", "Bearer a-long-enough-secret")
        assert [call(daemon, path="/status", Authorization=token)[0] for token in tokens] == [401, 401, 200]


@pytest.mark.slow
def test_sigterm_loses_no_call_and_kill_9_repeats_no_recorded_one(models):
    numbers = itertools.count(1)
    signals = queue.SimpleQueue()

    def script(body):
        if next(numbers) in (3, 10, 15):  # so each signal meets a call in flight
            os.kill(*signals.get(timeout=90))
        return repairing(body)

    models.add("gen", script)
    add(10)
    for stop in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        with warm.started(["serve", "--port", "0", "--workers", "2"]) as (daemon, _, _):
            signals.put((daemon.pid, stop))
            status = exit_status(daemon)
        if stop == signal.SIGTERM:
            assert (status, api.show()["calls"], states()) == (0, len(models.requests), ["queued"])
        else:
            assert status == -signal.SIGKILL
    assert api.serve(port=0, until_idle=True).counts == {"done": 1}
    summary = api.show()
    assert ([result["verdicts"] for result in summary["results"]], summary["calls"]) == ([["WA", "AC"]] * 10, 20)
    assert len(models.requests) <= 20 + summary["possibly_billed_calls"] <= 24
