"""The study's figures in the manual follow from its published table of outcomes, by plain arithmetic."""

import csv
from collections import defaultdict
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
BUDGET = 1500
ARMS = ("resample", "auto", "repair", "stateless", "self-repair", "other family")
CRITICS = ("none", "evidence", "local-critic", "local-critic@logprob", "local", "local@logprob")


@pytest.fixture(scope="module")
def cells():
    """For each cell, each problem's attempts."""
    found = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((DOCS / "study" / "humaneval-outcomes.csv").read_text().splitlines()):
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
def test_each_arms_solve_rate_and_repetition(cells, arm):
    row = table_with("Error repetition")[arm]
    solves = cells[arm]
    assert row["Solved"].startswith(f"{len(solved_within_budget(solves)) / len(solves):.1%} [")
    repairs = [attempt for attempts in solves.values() for attempt in attempts[1:]]
    withheld = sum(int(repair["withheld"]) for repair in repairs)
    repeated = withheld + sum(int(repair["repeated_error"]) for repair in repairs)
    failed = withheld + sum(repair["base_verdict"] != "AC" for repair in repairs)
    assert row["Error repetition"].startswith(f"{repeated / failed:.1%} [")


def test_the_planned_comparisons(cells):
    rows = table_with("Won, lost")
    assert len(rows) == 6
    for pair, row in rows.items():
        first, second = (solved_within_budget(cells[arm]) for arm in pair.split(" against "))
        assert row["Won, lost"] == f"{len(first - second)}, {len(second - first)}"


@pytest.mark.parametrize("critic", CRITICS)
def test_each_critics_fixes_and_calibration(cells, critic):
    row = table_with("ECE, recalibrated")[critic]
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
