"""`upsolve judge` beside human-eval, evalplus and plain g++: whole commands, the same workers, in one run.

uv run --with human-eval --with evalplus benchmarks/judge_speed.py [references|samples|plus|mbpp-plus|cpp|start]...
"""

import gzip
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import DATA, PEER_PYTHON, UPSOLVE, fenced, read_lines, timed, write_lines

from upsolve.cache import cache_folder
from upsolve.generator.extraction import extract_code
from upsolve.judge.disclosure import brief_of
from upsolve.judge.local.judge import usable_cores
from upsolve.runs.sets import load

WORKERS = usable_cores()
REPEATS = int(os.environ.get("REPEATS", 3))
HUMAN_EVAL = """
import sys
from human_eval.evaluation import evaluate_functional_correctness
evaluate_functional_correctness("samples.jsonl", [1], int(sys.argv[1]))
"""
# The floor: the same programs and tests, one after another in one process, with no isolation.
BARE = """
import contextlib, gzip, io, json, signal, sys, time
problems = {p["task_id"]: p for p in map(json.loads, gzip.open(sys.argv[1]))}
signal.signal(signal.SIGALRM, lambda *_: sys.exit())
started = time.perf_counter()
for sample in map(json.loads, open("samples.jsonl")):
    problem, names = problems[sample["task_id"]], {}
    with contextlib.suppress(BaseException), contextlib.redirect_stdout(io.StringIO()):
        signal.alarm(3)
        exec(problem["prompt"] + sample["completion"], names)
        exec(problem["test"], names)
        names["check"](names[problem["entry_point"]])
    signal.alarm(0)
print(time.perf_counter() - started)
"""
CPP = """#include <bits/stdc++.h>
using namespace std;
int main() {  // %s
    int n; cin >> n;
    vector<long long> a(n);
    map<long long, int> seen;
    for (auto& x : a) cin >> x, seen[x]++;
    sort(a.begin(), a.end());
    cout << a[n / 2] << " " << seen.size() << endl;
}"""


def race(
    name: str, peer_name: str, peer: Callable[[], float], ours: Callable[[], float], repeats: int = REPEATS
) -> float:
    """Turn and turn about, so that a slow spell of the machine falls on both."""
    theirs, mine = zip(*((peer(), ours()) for _ in range(repeats)), strict=True)
    slow, fast = statistics.median(theirs), statistics.median(mine)
    each = ", ".join(f"{a / b:.1f}" for a, b in zip(theirs, mine, strict=True))
    print(f"{name}: {peer_name} {slow:.2f} s, upsolve {fast:.2f} s, {slow / fast:.1f}x (each turn: {each})", flush=True)
    return fast


def our_judging(problems: str, samples: Path, results: list) -> float:
    timing = timed([*UPSOLVE, "judge", problems, "--samples", samples, "--workers", WORKERS, "--json"])
    results[:] = json.loads(timing.output)["results"]
    return timing.seconds


def report(results: list, ours: list, theirs: list, seconds: float) -> None:
    differing = {(r["problem"], r["verdict"], str(b)) for r, a, b in zip(results, ours, theirs, strict=True) if a != b}
    print(
        f"  {sum(r['verdict'] == 'AC' for r in results)} of {len(results)} accepted; differences: {sorted(differing)}"
    )
    own = sum(result["seconds"] for result in results)
    print(f"  the programs' processes used {own:.1f} s, {own / seconds / WORKERS:.0%} of the workers' time", flush=True)


def against_human_eval(folder: Path, name: str, samples: list[dict]) -> None:
    path, results = write_lines(folder / "samples.jsonl", samples), []
    peer = fenced(folder, [PEER_PYTHON, "-c", HUMAN_EVAL, WORKERS])
    seconds = race(name, "human-eval", lambda: timed(peer).seconds, lambda: our_judging("humaneval", path, results))
    theirs = [row["passed"] for row in read_lines(folder / "samples.jsonl_results.jsonl")]
    report(results, [r["verdict"] == "AC" for r in results], theirs, seconds)
    floor = float(timed(fenced(folder, [sys.executable, "-c", BARE, DATA / "HumanEval.jsonl.gz"])).output)
    print(f"  bare in one process: {floor:.2f} s", flush=True)


def references(folder: Path) -> None:
    samples = [{"task_id": p.id, "completion": p.reference.source.removeprefix(p.prompt)} for p in load("humaneval")]
    against_human_eval(folder, "HumanEval, 164 references x 10", samples * 10)


def samples(folder: Path) -> None:
    problems = {problem.id: problem for problem in load("humaneval")}
    programs = [
        (row["task_id"], row["solution"]) for path in sorted(DATA.glob("samples/*")) for row in read_lines(path)
    ]
    for row in (row for path in sorted(DATA.glob("replies/*")) for row in read_lines(path)):
        programs.append((row["task_id"], extract_code(row["reply"], brief_of(problems[row["task_id"]], "python"))))
    programs += [(problem.id, problem.reference.source) for problem in problems.values()]
    rows = [{"task_id": task, "completion": f"\n{source}\n"} for task, source in programs]
    against_human_eval(folder, "HumanEval, four models and the reference x 2", rows * 2)


def against_evalplus(
    folder: Path, name: str, dataset: str, file: str, rows: list[dict], repeats: int = REPEATS
) -> None:
    path, results = write_lines(folder / "samples.jsonl", rows), []
    (folder / "problems.jsonl").write_bytes(gzip.decompress((DATA / file).read_bytes()))
    settings = {f"{dataset.upper()}_OVERRIDE_PATH": str(folder / "problems.jsonl"), "XDG_CACHE_HOME": str(folder)}
    verdicts = folder / "samples_eval_results.json"

    def peer() -> float:
        verdicts.unlink(missing_ok=True)
        command = [
            PEER_PYTHON,
            "-m",
            "evalplus.evaluate",
            "--dataset",
            dataset,
            "--samples",
            path,
            "--parallel",
            WORKERS,
            "--min-time-limit",
            4,  # as in its main branch, and here
        ]
        return timed(fenced(folder, command), env=os.environ | settings).seconds

    def ours() -> float:
        return our_judging(f"{dataset}+", path, results)

    if not list(folder.glob("evalplus/*.pkl")):  # both compute and keep the expected outputs on a first run
        warming = "from evalplus.evaluate import *; get_groundtruth(get_{0}_plus(), get_{0}_plus_hash(), {1})"
        names = ("mbpp", "MBPP_OUTPUT_NOT_NONE_TASKS") if dataset == "mbpp" else ("human_eval", [])
        timed(fenced(folder, [PEER_PYTHON, "-c", warming.format(*names)]), env=os.environ | settings)
        empty = write_lines(folder / "empty.jsonl", ({**row, "solution": "pass"} for row in rows))
        our_judging(f"{dataset}+", empty, [])
    seconds = race(name, "evalplus", peer, ours, repeats)
    judged = json.loads(verdicts.read_text())["eval"]
    statuses = [(judged[row["task_id"]][0]["base_status"], judged[row["task_id"]][0]["plus_status"]) for row in rows]
    theirs = [(base == "pass", base == plus == "pass") for base, plus in statuses]
    report(results, [(r["base_verdict"] == "AC", r["verdict"] == "AC") for r in results], theirs, seconds)


def plus(folder: Path) -> None:
    prompts = {problem.id: problem.prompt for problem in load("humaneval")}
    for path in sorted(DATA.glob("samples/*")):
        # evalplus does not run the prompt before a solution, so put it there for both.
        rows = [
            {"task_id": r["task_id"], "solution": f"{prompts[r['task_id']]}\n{r['solution']}"} for r in read_lines(path)
        ]
        against_evalplus(folder, f"HumanEval+, {path.stem}", "humaneval", "HumanEvalPlus.jsonl.gz", rows)


def mbpp_plus(folder: Path) -> None:
    """MBPP's original solutions, many of which the plus tests fail."""
    originals = {
        f"Mbpp/{row['task_id']}": row["code"] for row in json.loads((DATA / "sanitized-mbpp.json").read_text())
    }
    rows = [{"task_id": problem.id, "solution": originals[problem.id]} for problem in load("mbpp+")]
    against_evalplus(folder, "MBPP+, MBPP's own solutions", "mbpp", "MbppPlus.jsonl.gz", rows, repeats=1)


def cpp(folder: Path) -> None:
    (folder / "1.in").write_text("5\n3 1 4 1 5\n")
    (folder / "1.ans").write_text("3 4\n")
    source = folder / "main.cpp"

    def plain(flags: str) -> Callable[[], float]:
        return lambda: timed(["sh", "-c", f"g++ {flags} main.cpp -o main && ./main < 1.in"], cwd=folder).seconds

    def ours(fresh: bool = True) -> float:
        if fresh:
            source.write_text(CPP % os.urandom(8).hex())
        timing = timed([*UPSOLVE, "judge", folder, "--source", source, "--json"])
        assert json.loads(timing.output)["accepted"] == 1
        return timing.seconds

    def in_bulk() -> float:
        rows = ({"task_id": folder.name, "solution": CPP % os.urandom(8).hex(), "language": "cpp"} for _ in range(8))
        path = write_lines(cache_folder() / "benchmark.jsonl", rows)
        seconds = timed([*UPSOLVE, "judge", folder, "--samples", path, "--workers", 1]).seconds / 8
        path.unlink()
        return seconds

    ours()  # builds the header
    race("C++, a new source, one command", "g++ -O2", plain("-O2"), ours, 3)
    race("C++, each of 8 new sources, one worker", "g++ -O2", plain("-O2"), in_bulk)
    race("C++, a source seen before", "g++ -O2", plain("-O2"), lambda: ours(fresh=False))


def start(folder: Path) -> None:
    print(f"upsolve --help: {statistics.median(timed([*UPSOLVE, '--help']).seconds for _ in range(15)):.3f} s")


if __name__ == "__main__":
    parts = {part.__name__.replace("_", "-"): part for part in (start, references, samples, plus, mbpp_plus, cpp)}
    print(f"{WORKERS} workers; medians of {REPEATS} turns")
    for wanted in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[wanted](Path(scratch))
