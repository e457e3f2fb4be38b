"""Verdicts on recorded programs for APPS problems, test by test, against DMOJ's grader run as a separate program.

apt install libseccomp-dev; uv run --with dmoj --with 'setuptools<80' benchmarks/dmoj_agreement.py
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import DATA, PEER_PYTHON, read_lines

from upsolve import api
from upsolve.problems.problem import clean_contents
from upsolve.runs.sets import load

PROBLEMS, SAMPLES = DATA / "contest/apps-stdin.jsonl", DATA / "contest/apps-stdin-gpt-4-turbo.jsonl"
# DMOJ splits runtime errors into a bad exit status, a signal and too much output.
OURS = {"IR": "RE", "RTE": "RE", "OLE": "RE"}


def dmoj_verdicts(folder: Path) -> list[list[str]]:
    problems = {problem.id: problem for problem in load(PROBLEMS)}
    for problem in problems.values():
        (home := folder / "problems" / f"p{problem.id}").mkdir(parents=True)
        for test in problem.tests:
            (home / f"{test.name}.in").write_bytes(clean_contents(test.input))
            (home / f"{test.name}.out").write_bytes(clean_contents(test.answer))
        cases = [{"in": f"{test.name}.in", "out": f"{test.name}.out", "points": 1} for test in problem.tests]
        (home / "init.yml").write_text(json.dumps({"test_cases": cases}))
    settings = {"problem_storage_globs": [f"{folder}/problems/*"], "runtime": {"python3": "/usr/bin/python3"}}
    (folder / "judge.yml").write_text(json.dumps(settings))
    commands = []
    for number, sample in enumerate(read_lines(SAMPLES)):
        (folder / f"{number}.py").write_text(sample["solution"])
        limits = problems[str(sample["task_id"])].limits
        commands.append(
            f"submit p{sample['task_id']} PY3 {folder}/{number}.py -tl {limits.seconds} -ml {limits.memory_mb << 10}"
        )
    grader = [str(Path(PEER_PYTHON).with_name("dmoj-cli")), "-c", folder / "judge.yml", "-e", "PY3", "--no-ansi"]
    log = subprocess.run(grader, input="\n".join([*commands, "quit\n"]), capture_output=True, text=True).stdout
    gradings = log.split("Start grading")[1:]
    if len(gradings) != len(commands):
        sys.exit(f"DMOJ graded {len(gradings)} of {len(commands)}:\n{log[-2000:]}")
    return [[OURS.get(s, s) for s in re.findall(r"Test case +\d+ (\w+)", text)] or ["CE"] for text in gradings]


with tempfile.TemporaryDirectory() as scratch:
    theirs = dmoj_verdicts(Path(scratch))
results = api.judge(PROBLEMS, samples=SAMPLES, all_tests=True).results
ours = [[test.status for test in result.tests] for result in results]
differing = [(result.problem, a, b) for result, a, b in zip(results, ours, theirs, strict=True) if a != b]
print(f"{len(results)} programs, {sum(map(len, ours))} tests: {dict(Counter(result.verdict for result in results))}")
print(f"{len(differing)} programs differ from DMOJ on some test", *differing, sep="\n")
