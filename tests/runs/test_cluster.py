import os
import signal

import pytest
from distributed import LocalCluster
from scripted import DATA, Refusal, doubling, prompt_of, records_in, repairing, write_files, write_records

from upsolve import api


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


def kill_a_worker(cluster):
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)


def test_bulk_judging_keeps_its_order_and_survives_a_killed_worker(cluster):
    name, results = "samples/humaneval-gpt-3.5-turbo-0613.jsonl", []

    def take(result, total):
        results.append(result)
        if len(results) == 1:
            kill_a_worker(cluster)

    api.judge("humaneval", samples=DATA / name, cluster=cluster.scheduler_address, on_result=take)
    assert [result.verdict == "AC" for result in results] == [sample["passed"] for sample in records_in(name)]
    source = write_files(".", {"hello.py": "print('Hello World!')"}) / "hello.py"
    assert api.judge(DATA / "kattis/hello", source=source, cluster=cluster.scheduler_address).accepted == 1


def test_solves_survive_a_killed_worker_and_an_outage_stays_an_outage(cluster, models):
    def script(body):
        if len(models.requests) == 5:
            kill_a_worker(cluster)
        return Refusal(500, "down") if "Problem 7" in prompt_of(body) else repairing(body)

    models.add("gen", script)
    summary = api.solve(write_records(map(doubling, range(8))), generator="gen", cluster=cluster.scheduler_address)
    assert (summary.solved, summary.attempts, summary.calls, summary.errors) == (7, 14, 14, 1)
    assert (summary.results[7].error.startswith("provider: gen failed"), api.replay().differences) == (True, 0)
