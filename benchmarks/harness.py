"""What the benchmarks share: the data folder, and timing a command."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(os.environ.setdefault("UPSOLVE_DATA", str(Path(__file__).resolve().parents[2] / "shared" / "data")))
UPSOLVE = [sys.executable, "-m", "upsolve"]
# Peers may live in an environment of their own.
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def timed(command: list[Any], **options: Any) -> Timing:
    """Wall time of the whole command, start-up included, and the peak memory of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **options
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))[:400]}")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def fenced(folder: Path, command: list[Any]) -> list[Any]:
    """Peers run model-written code with no sandbox of their own, so give them no network and one folder to write."""
    walls = ["--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", folder, folder, "--unshare-net"]
    return ["bwrap", *walls, "--chdir", folder, *command]


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path
