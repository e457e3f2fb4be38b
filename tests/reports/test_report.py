import csv
import re
from pathlib import Path

import pytest
from scripted import RIGHT, WRONG, code, diagnosis, doubling, prompt_of, run_upsolve, write_records

from upsolve import api
from upsolve.reports.tables import tables_of


def test_every_rate_is_what_counting_by_hand_gives(models):
    crash = code("x.y")
    solves = [[RIGHT], [WRONG, RIGHT], [crash, WRONG, code("1 + x")], [crash, crash, RIGHT]]
    models.add("gen", [reply for replies in solves for reply in replies], input_price=1e4, output_price=0)
    stated = [0.9, 0.6, 0.6, 0.2, 0.8]
    models.add("critic", [diagnosis(confidence=value) for value in stated], input_price=1e4, output_price=0)
    api.solve(
        write_records(map(doubling, range(4))), generator="gen", critics=["critic"], rounds=2, workers=1, reasks=0
    )
    report = api.report()
    expected = {
        "pass_at_1": 1 / 4,
        "solve_rate": 3 / 4,
        "gain_per_iteration": 1 / 4,
        "error_repetition": 2 / 3,
        "repeats_per_failed_problem": 2 / 3,
        "equal_consecutive_verdicts": 2 / 5,
        "cosmetic_edit": 1 / 5,
        "calls_per_solved": 14 / 3,
        "cost_per_solved": 14 / 3,
        "plus_drop": None,
    }
    assert {name: report[name] for name in expected} == pytest.approx(expected)
    assert [(step["cumulative"], step["marginal"]) for step in report["by_round"]] == [
        (0.25, 0.25),
        (0.5, 0.25),
        (0.75, 0.25),
    ]
    assert {row["error"]: row["repaired"] for row in report["repair_by_error"]} == {"AttributeError": 1 / 3, "WA": 0.5}
    (critic,) = report["critics"]
    assert [critic[name] for name in ("n", "ece", "brier", "auroc", "overconfidence", "cost")] == pytest.approx(
        [5, (0.1 + 1.2 + 0.2 + 0.2) / 5, (0.01 + 0.36 + 0.36 + 0.04 + 0.04) / 5, 1, 0.22, 1]
    )
    assert (critic["enough_data"], critic["rank"]) == (False, None)
    assert "not enough data" in str([table.texts() for table in tables_of(report)])


def test_merged_advice_scores_the_ensemble_and_not_its_members(models):
    models.add("gen", [WRONG, RIGHT])
    for name in ("a", "b"):
        models.add(name, [diagnosis()])
    api.solve(write_records([doubling()]), generator="gen", critics=["a", "b"], policy="merge", explore=0)
    report = api.report()
    assert ([critic["n"] for critic in report["critics"]], report["ensemble"]["n"]) == ([0, 0], 1)


HOSTILE = "=cmd|<img src=x onerror=alert(1)></td>[bold]\x1b[2J"


@pytest.mark.slow
def test_breakdowns_by_rating_and_tag_keep_hostile_text_as_text(models):
    records = [
        {"name": str(n), "description": f"Print {n}.", "cf_rating": 800 + 400 * (n % 2), "cf_tags": [HOSTILE] * (n < 3)}
        | {"public_tests": [], "private_tests": [{"input": "", "output": "even"}]}
        for n in range(4)
    ]
    models.add("gen", lambda body: "print('even')" if re.search(r"Print [02]", prompt_of(body)) else "print(1)")
    api.solve(write_records(records), generator="gen", critics=["evidence"], rounds=1)
    report = api.report()
    assert [(row["rating"], row["solve_rate"]) for row in report["by_rating"]] == [("800-1199", 1), ("1200-1599", 0)]
    assert [(row["tag"], row["n"]) for row in report["by_tag"]] == [(HOSTILE, 3)]

    terminal = run_upsolve("report", "--html", "r.html", "--csv", "r.csv", "--details").stdout
    assert ("[bold]\\x1b[2J" in terminal, "\x1b" in terminal) == (True, False)
    names = {row["row"] for row in csv.DictReader(Path("r.csv").read_text().splitlines())}
    assert (f"'{HOSTILE}" in names, any(name.startswith("=") for name in names)) == (True, False)
    page = Path("r.html").read_text()
    assert ("<img" in page, "&lt;img" in page, page.count("<svg"), "://" in page) == (False, True, 4, False)
