"""The critics of a whole trace, quick enough for a page."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from upsolve.calibration.bootstrap import Bootstrap, Estimate
from upsolve.calibration.measures import auroc, bin_of, brier, ece, forecasts
from upsolve.db.connection import Database
from upsolve.reports.confidences import reliability
from upsolve.reports.critics import by_calibration
from upsolve.reports.leaderboard import by_lift, comparison_of
from upsolve.reports.levels import conditions_of
from upsolve.reports.rows import FEWEST_CASES, FEWEST_PROBLEMS, row_of
from upsolve.reports.shapes import Row
from upsolve.trace.outcomes import comparison_for, comparisons
from upsolve.trace.pools import Extent, Pool, pools_in
from upsolve.trace.runs import Run, Study, find_run, find_study, runs_of

# For a whole page. Beyond it, resampling would keep the page waiting, and `upsolve report` gives the intervals.
MOST_CASES_RESAMPLED = 3000
_RESAMPLES = 400


@dataclass(frozen=True)
class Standing:
    # Each row has its `runs`, and under `weights` how many cases have each weight.
    calibration: list[Row]
    # From a comparison, which is the study `compared_in`. Empty where there has been none.
    leaderboard: list[Row]
    compared_in: Study | None


def standings(db: Database, extent: Extent) -> dict[tuple[str, str], Standing]:
    """For each generator and feedback mode, since outcomes under different ones are never pooled."""
    found = {}
    for scope, rows in _calibration(db, extent).items():
        study = _study_to_compare_in(db, extent, scope)
        runs = _compared_runs(db, study, scope) if study else []
        if runs:
            leaderboard = comparison_of(db, runs, breakdowns=False)["leaderboard"]
            found[scope] = Standing(by_lift(rows, leaderboard), leaderboard, study)
        else:
            found[scope] = Standing(rows, [], None)
    return found


def _study_to_compare_in(db: Database, extent: Extent, scope: tuple[str, str]) -> Study | None:
    if extent.run:
        key = comparison_for(db, find_run(db, extent.run))
    else:
        key = extent.study or comparisons(db).get(scope)
    if key is None:
        return None
    return find_study(db, key)


def _compared_runs(db: Database, study: Study, scope: tuple[str, str]) -> list[Run]:
    runs = runs_of(db, study.id)
    if study.kind == "compare":
        return runs
    compared = [run for run in runs if run.in_arm_of_critics and _scope_of(run) == scope]
    # A further axis gives a leaderboard for each of its values, and those are in the report.
    if len({conditions_of(run.cell) for run in compared}) > 1:
        return []
    return compared


def _scope_of(run: Run) -> tuple[str, str]:
    assert run.settings.generator is not None
    return run.settings.generator.label, run.settings.feedback


def _calibration(db: Database, extent: Extent) -> dict[tuple[str, str], list[Row]]:
    boards: dict[tuple[str, str], list[Row]] = {}
    room = MOST_CASES_RESAMPLED
    for pool in pools_in(db, extent):
        # Stated confidences take few values, so SQLite can do most of the adding up.
        columns = "confidence, fixed, weight, count(*)"
        groups = pool.rows(db, columns, "group by run_id, repeated, confidence, fixed, weight")
        if not groups:
            continue
        weights: Counter[float] = Counter()
        for _, _, each_weighs, how_many in groups:
            weights[round(each_weighs, 2)] += how_many
        confidence, fixed, weight, count = np.array(groups, dtype=float).T
        weight = weight * count
        cases = forecasts(confidence, fixed, weight)
        n = int(count.sum())
        figures = {
            "hit_rate": Estimate(float(np.average(fixed, weights=weight))),
            "overconfidence": Estimate(float(np.average(confidence - fixed, weights=weight))),
            "ece": Estimate(ece(cases)),
            "brier": Estimate(brier(cases)),
            "auroc": Estimate(auroc(cases)),
        }
        if 0 < n <= room:
            room -= max(n, MOST_CASES_RESAMPLED // 20)
            problem, *each = np.array(pool.rows(db, "problem, confidence, fixed, weight"), dtype=float).T
            distinct, numbers = np.unique(problem, return_inverse=True)
            figures = Bootstrap(len(distinct), resamples=_RESAMPLES).calibration(numbers, forecasts(*each))
        problems = len(pool.rows(db, "distinct problem", f"limit {FEWEST_PROBLEMS}"))
        labels = {
            "critic": pool.critic,
            "n": n,
            "enough_data": n >= FEWEST_CASES and problems >= FEWEST_PROBLEMS,
            "reliability": reliability(cases, count),
            "runs": pool.runs,
            "weights": dict(sorted(weights.items())),
        }
        boards.setdefault((pool.generator, pool.feedback), []).append(row_of(labels, figures))
    return {scope: by_calibration(rows) for scope, rows in boards.items()}


def diagnoses_in_bin(db: Database, pool: Pool, number: int | None) -> list[int]:
    """Newest first."""
    rows = pool.rows(db, "diagnosis_id, confidence")
    keys, confidence = np.array(rows, dtype=float).reshape(len(rows), 2).T
    return sorted(map(int, keys if number is None else keys[bin_of(confidence) == number]), reverse=True)
