import os
import signal
import threading

import pytest
from distributed import LocalCluster
from scripted import (
    RIGHT,
    Refusal,
    doubling,
    eventually,
    hello_package,
    prompt_of,
    repairing,
    write_files,
    write_records,
)
from served import served

from upsolve import api
from upsolve.runs.sets import load

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


def kill_a_worker(cluster):
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)


def test_bulk_judging_keeps_its_order_and_survives_a_killed_worker(cluster):
    results = []
    right = [number % 3 != 0 for number in range(164)]
    samples = [
        {"task_id": problem.id, "solution": problem.reference.source if is_right else "pass"}
        for problem, is_right in zip(load("humaneval"), right, strict=True)
    ]

    def take(result, total):
        results.append(result)
        if len(results) == 1:
            kill_a_worker(cluster)

    api.judge("humaneval", samples=write_records(samples), cluster=cluster.scheduler_address, on_result=take)
    assert [result.verdict == "AC" for result in results] == right
    source = write_files(".", {"hello.py": "print('Hello World!')"}) / "hello.py"
    assert api.judge(hello_package(), source=source, cluster=cluster.scheduler_address).accepted == 1


def test_solves_survive_a_killed_worker_and_an_outage_stays_an_outage(cluster, models):
    def script(body):
        if len(models.requests) == 5:
            kill_a_worker(cluster)
        return Refusal(500, "down") if "Problem 7" in prompt_of(body) else repairing(body)

    models.add("gen", script)
    summary = api.solve(
        write_records(map(doubling, range(8))), generator="gen", critics=["evidence"], cluster=cluster.scheduler_address
    )
    assert (summary.solved, summary.attempts, summary.calls, summary.errors) == (7, 14, 14, 1)
    assert (summary.results[7].error.startswith("provider: gen failed"), api.replay().differences) == (True, 0)


def test_calls_that_wait_for_a_worker_are_withdrawn_by_a_cancel(cluster, models):
    answer = threading.Event()
    models.add("gen", lambda body: answer.wait(90) and RIGHT)
    cluster.wait_for_workers(2)
    api.queue_add(write_records(map(doubling, range(6))), generator="gen")
    with served(api.serve, cluster=cluster.scheduler_address):
        assert eventually(lambda: len(models.requests) == 2)
        assert eventually(lambda: sum(key.startswith("_call_on") for key in list(cluster.scheduler.tasks)) == 6)
        api.queue_cancel(1)
        assert eventually(lambda: len(cluster.scheduler.extensions["events"]._events) >= 6)
        answer.set()
    assert (len(models.requests), api.show()["calls"]) == (2, 2)


def test_a_call_that_a_lost_worker_had_sent_counts_against_the_cap(cluster, models):
    def script(body):
        if len(models.requests) > 1:
            return RIGHT
        client = cluster.get_client()
        (busy,) = (address for address, tasks in client.processing().items() if tasks)
        os.kill(client.run(os.getpid, workers=[busy])[busy], signal.SIGKILL)
        client.close()
        return models.hang()

    models.add("gen", script, max_tokens=1000, input_price=0, output_price=1000)
    summary = api.solve(write_records([doubling()]), generator="gen", cluster=cluster.scheduler_address)
    # The lost try at its reserve of 1,000 tokens, and the second at its 20.
    assert (summary.solved, len(models.requests), summary.cost) == (1, 2, pytest.approx(1.02))
