"""The study's figures in the manual follow from its published tables of outcomes, by plain arithmetic."""

import csv
import math
import re
from collections import defaultdict
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

DOCS = Path(__file__).parents[2] / "docs"
NAMES = {"HumanEval+": "humaneval", "MBPP+": "mbpp"}
BUDGET = 1500
ARMS = ("resample", "auto", "repair", "stateless")
CRITICS = ("none", "evidence", "search", "local-critic", "local-critic@tested", "local-critic, repairing by itself")


@pytest.fixture(scope="module", params=NAMES)
def problem_set(request):
    return request.param


@pytest.fixture(scope="module")
def cells(problem_set):
    """For each cell, each problem's attempts."""
    found = defaultdict(lambda: defaultdict(list))
    for kind in ("outcomes", "critics"):
        for row in csv.DictReader((DOCS / "study" / f"{NAMES[problem_set]}-{kind}.csv").read_text().splitlines()):
            found[re.sub(r" \(.*\)", "", row["cell"])][row["problem"]].append(row)
    return found


def table_with(heading):
    """Rows by their first column, each a mapping from heading to text."""
    text = (DOCS / "results.md").read_text()
    table = next(block for block in text.split("\n\n") if f"| {heading} |" in block.partition("\n")[0])
    headings, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    return {row[0].replace("`", ""): dict(zip(headings, row, strict=True)) for row in rows}


def total(column, attempts):
    return sum(int(attempt[column]) for attempt in attempts)


def solved_within_budget(solves, submissions=math.inf, verdict="verdict"):
    return {
        problem
        for problem, attempts in solves.items()
        if attempts[-1][verdict] == "AC"
        and total("tokens", attempts) <= BUDGET
        and total("submitted", attempts) <= submissions
    }


@pytest.mark.parametrize("arm", ARMS)
def test_each_arms_solve_rates_and_repetition(problem_set, cells, arm):
    row = table_with(f"Arm, {problem_set}")[arm]
    solves = cells[arm]

    def share(**limits):
        return f"{len(solved_within_budget(solves, **limits)) / len(solves):.1%}"

    assert row["Solved"].startswith(f"{share()} [")
    assert row["Within two submissions"] == share(submissions=2)
    assert row["On the base tests"] == share(verdict="base_verdict")
    repairs = [attempt for attempts in solves.values() for attempt in attempts[1:]]
    withheld = sum(int(repair["withheld"]) for repair in repairs)
    repeated = withheld + sum(int(repair["repeated_error"]) for repair in repairs)
    failed = withheld + sum(repair["base_verdict"] != "AC" for repair in repairs)
    assert row["Repetition"].startswith(f"{repeated / failed:.1%} [")


def test_the_planned_comparisons(problem_set, cells):
    rows = table_with("Planned comparison")
    assert len(rows) == 4
    for pair, row in rows.items():
        first, second = (solved_within_budget(cells[arm]) for arm in pair.split(" against "))
        assert row[f"Won, lost, {problem_set}"] == f"{len(first - second)}, {len(second - first)}"


@pytest.mark.parametrize("critic", CRITICS)
def test_each_critics_fixes_and_calibration(problem_set, cells, critic):
    row = table_with(f"On {problem_set}")[critic]
    repairs = [attempts[1] for attempts in cells[critic].values()]
    assert row["Fixed"] == str(sum(repair["verdict"] == "AC" for repair in repairs))
    assert row["Tokens"] == f"{total('tokens', repairs) / len(repairs):,.0f}"
    repairs = [repair for repair in repairs if repair["confidence"]]
    if not repairs:
        assert row["ECE"] == row["AUROC"] == ""
        return
    auroc = roc_auc_score([one["verdict"] == "AC" for one in repairs], [float(one["confidence"]) for one in repairs])
    assert row["AUROC"].startswith(f"{auroc:.2f} [")
    gaps = defaultdict(list)
    for repair in repairs:
        confidence = float(repair["confidence"])
        gaps[min(9, int(10 * confidence))].append(confidence - (repair["verdict"] == "AC"))
    ece = sum(abs(sum(in_bin)) for in_bin in gaps.values()) / len(repairs)
    assert row["ECE"].startswith(f"{ece:.3f} [")
