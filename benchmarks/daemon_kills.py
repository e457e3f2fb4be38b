"""kill -9 the daemon 50 times during a 200-problem job on the stand-in DMOJ, and compare with an undisturbed run.

The model is scripted. Where a kill falls between recording a submission's intent and sending it, that solve pauses;
this script then does what a person would, and resumes with `resubmit`.

    uv run benchmarks/daemon_kills.py [PROBLEMS KILLS]
"""

import multiprocessing
import os
import random
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from scripted import ScriptedModels, eventually, prompt_of
from standin import FAILS_SAMPLES, PASSES_SAMPLES, PASSWORD, SOLUTION, Dmoj

from upsolve import api
from upsolve.judge.local.judge import LocalJudge

PROBLEMS, KILLS = map(int, sys.argv[1:3] if len(sys.argv) == 3 else (200, 50))


def script(body: dict) -> str:
    prompt = prompt_of(body)
    if "Verdict" in prompt:
        return SOLUTION
    number = int(re.search(r"Problem (\d+)", prompt)[1])
    return (SOLUTION, FAILS_SAMPLES, FAILS_SAMPLES, PASSES_SAMPLES)[number % 4]


def serve(folder: str) -> None:
    os.chdir(folder)
    os.environ.update(JUDGE_USER="tester", JUDGE_PASS=PASSWORD)
    api.serve(port=0, workers=4, until_idle=True)


def attempts() -> list[tuple]:
    with sqlite3.connect("upsolve.db") as trace:
        return trace.execute("select solve_id, round, code, status, signature from attempts order by 1, 2").fetchall()


def run_job(site: Dmoj, models: ScriptedModels, kills: int, total: int) -> list[tuple]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        site.submissions.clear()
        models.requests.clear()
        site.configure(username_env="JUDGE_USER", password_env="JUDGE_PASS")
        models.add("gen", script)
        Path("list.txt").write_text("\n".join(map(site.reference, range(PROBLEMS))))
        api.queue_add("list.txt", judge="dmoj", generator="gen", critics=["evidence"])
        chance, killed, paused = random.Random(0), 0, 0
        moments = sorted(chance.uniform(0, 0.95 * total) for _ in range(kills))
        while (job := api.queue_list()[0]).state != "done":
            if job.state != "running" and job.run:
                paused += api.show()["paused"]
                api.queue_resume(1, resubmit=True)
            daemon, calls = processes.Process(target=serve, args=[folder]), len(models.requests)
            daemon.start()
            if killed < kills:
                eventually(lambda: len(models.requests) > max(calls, moments[killed]) or not daemon.is_alive())  # noqa: B023
                time.sleep(chance.uniform(0, 0.8))
                killed += daemon.is_alive()
                daemon.kill()
            daemon.join()
        summary, twice = (
            api.show(),
            sum(n > 1 for n in Counter((s.problem, s.source) for s in site.submissions).values()),
        )
        print(
            f"{killed} kills: {summary['solved']} solved, {summary['attempts']} attempts, {len(site.submissions)} "
            f"submissions, {twice} sent twice, {paused} solves paused; {summary['calls']} calls recorded, "
            f"{len(models.requests) - summary['calls']} made again of {summary['possibly_billed_calls']} cut off",
            flush=True,
        )
        return attempts()


if __name__ == "__main__":
    # Each daemon is forked from a process that has the libraries loaded, to spare 50 cold starts.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["litellm", "playwright.sync_api", "upsolve.api.queueing", "__main__"])
    with tempfile.TemporaryDirectory() as cache, LocalJudge() as judge:
        os.environ["UPSOLVE_CACHE"] = cache
        stand_in, scripted = Dmoj(judge), ScriptedModels()
        undisturbed = run_job(stand_in, scripted, 0, 0)
        same = run_job(stand_in, scripted, KILLS, len(undisturbed)) == undisturbed
    print(f"the same attempts and verdicts: {same}")
    sys.exit(not same)
