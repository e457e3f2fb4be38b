"""The daemon with 64 solves at once and a scripted model that answers in 1 s: throughput, and memory over time.

Every solve fails twice and then passes, with the evidence critic in between. The ideal is one attempt a second
for each of the 64.

    uv run benchmarks/daemon_load.py [ATTEMPTS [PROVIDER]]      # PROVIDER hosted_vllm sends every call through litellm
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import UPSOLVE

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from scripted import RIGHT, ScriptedModels, code, doubling, prompt_of, write_records

from upsolve import api

AT_ONCE, ATTEMPTS = 64, int(sys.argv[1]) if sys.argv[1:] else 10_000
asked: list[float] = []


def slow_model(body: dict) -> str:
    asked.append(time.monotonic())
    time.sleep(1)
    prompt = prompt_of(body)
    if "x + 11" in prompt:
        return RIGHT
    return code("x + 11" if "x + 10" in prompt else "x + 10")


def resident_mb(pid: int) -> int:
    """Of the daemon and the processes that it started itself, litellm's among them."""
    sizes = subprocess.run(["ps", "-o", "rss=", "-p", str(pid), "--ppid", str(pid)], capture_output=True).stdout
    return sum(map(int, sizes.split())) >> 10


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    ScriptedModels().add("gen", slow_model, model=f"{sys.argv[2] if sys.argv[2:] else 'openai'}/gen")
    api.queue_add(write_records(map(doubling, range(-(-ATTEMPTS // 3)))), generator="gen", critics=["evidence"])
    command = [*UPSOLVE, "serve", "--port", "0", "--until-idle", "--workers", str(AT_ONCE)]
    memory = {}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        while daemon.poll() is None:
            fifth = len(asked) * 5 // ATTEMPTS
            if fifth not in memory:
                memory[fifth] = resident_mb(daemon.pid)
            time.sleep(0.5)
    ((attempts,),) = sqlite3.connect("upsolve.db").execute("select count(*) from attempts")
    if attempts != len(asked) or attempts != 3 * api.show()["solved"]:
        sys.exit(f"The script was not followed: {len(asked)} calls made {attempts} attempts.")
    rate = attempts / (asked[-1] + 1 - asked[0])
    print(f"{attempts} attempts, {api.show()['solved']} solved: {rate:.1f} a second, {rate / AT_ONCE:.0%} of the ideal")
    print("resident memory:", ", ".join(f"{mb} MB at {20 * fifth}%" for fifth, mb in memory.items() if fifth))
