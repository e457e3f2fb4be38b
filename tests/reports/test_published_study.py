"""The study's figures in the manual follow from its published tables of outcomes, by plain arithmetic."""

import csv
from collections import defaultdict
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
FILES = {"HumanEval+": "humaneval-outcomes.csv", "MBPP+": "mbpp-outcomes.csv"}
BUDGET = 1500
ARMS = ("resample", "auto", "repair", "stateless", "self-repair", "other family")
CRITICS = ("none", "evidence", "local-critic", "local-critic@logprob", "local", "local@logprob")


@pytest.fixture(scope="module", params=FILES)
def problem_set(request):
    return request.param


@pytest.fixture(scope="module")
def cells(problem_set):
    """For each cell, each problem's attempts."""
    found = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((DOCS / "study" / FILES[problem_set]).read_text().splitlines()):
        found[row["cell"].partition(" (")[0]][row["problem"]].append(row)
    return found


def table_with(heading):
    """Rows by their first column, each a mapping from heading to text."""
    text = (DOCS / "results.md").read_text()
    table = next(block for block in text.split("\n\n") if f"| {heading} |" in block.partition("\n")[0])
    headings, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    return {row[0].replace("`", ""): dict(zip(headings, row, strict=True)) for row in rows}


def solved_within_budget(solves):
    return {
        problem
        for problem, attempts in solves.items()
        if attempts[-1]["verdict"] == "AC" and sum(int(attempt["tokens"]) for attempt in attempts) <= BUDGET
    }


@pytest.mark.parametrize("arm", ARMS)
def test_each_arms_solve_rate_and_repetition(problem_set, cells, arm):
    row = table_with("Arm")[arm]
    solves = cells[arm]
    assert row[f"Solved, {problem_set}"].startswith(f"{len(solved_within_budget(solves)) / len(solves):.1%} [")
    repairs = [attempt for attempts in solves.values() for attempt in attempts[1:]]
    withheld = sum(int(repair["withheld"]) for repair in repairs)
    repeated = withheld + sum(int(repair["repeated_error"]) for repair in repairs)
    failed = withheld + sum(repair["base_verdict"] != "AC" for repair in repairs)
    assert row[f"Repetition, {problem_set}"].startswith(f"{repeated / failed:.1%} [")


def test_the_planned_comparisons(problem_set, cells):
    rows = table_with("Planned comparison")
    assert len(rows) == 6
    for pair, row in rows.items():
        first, second = (solved_within_budget(cells[arm]) for arm in pair.split(" against "))
        assert row[f"Won, lost, {problem_set}"] == f"{len(first - second)}, {len(second - first)}"


@pytest.mark.parametrize("critic", CRITICS)
def test_each_critics_fixes_and_calibration(problem_set, cells, critic):
    row = table_with(f"On {problem_set}")[critic]
    repairs = [attempts[1] for attempts in cells[f"critics compared, {critic}"].values() if len(attempts) == 2]
    assert row["Fixed"] == str(sum(repair["verdict"] == "AC" for repair in repairs))
    if critic == "none":
        return
    gaps = defaultdict(list)
    for repair in repairs:
        confidence = float(repair["confidence"])
        gaps[min(9, int(10 * confidence))].append(confidence - (repair["verdict"] == "AC"))
    ece = sum(abs(sum(in_bin)) for in_bin in gaps.values()) / len(repairs)
    assert row["ECE"].startswith(f"{ece:.3f} [")
