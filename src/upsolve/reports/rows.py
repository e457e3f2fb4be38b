"""A report's rows: each figure is a plain number under its name, with its interval and n beside it."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from upsolve.calibration.bootstrap import Bootstrap, Estimate, Indices, distinct, estimate, share
from upsolve.calibration.measures import Floats, Forecasts, divide
from upsolve.calibration.paired import PairedTest, holm, paired_test
from upsolve.options import BINS
from upsolve.reports.shapes import Row

# Below either of these a figure is too unsure to show in a table or to rank by.
FEWEST_CASES = 30
FEWEST_PROBLEMS = 10


def row_of(labels: Mapping[str, Any], figures: Mapping[str, Estimate]) -> Row:
    return {
        **labels,
        **{name: figure.value for name, figure in figures.items()},
        "intervals": {name: [figure.low, figure.high] for name, figure in figures.items()},
        "counts": {name: figure.n for name, figure in figures.items()},
    }


def is_enough(problem: Indices) -> bool:
    return len(problem) >= FEWEST_CASES and distinct(problem) >= FEWEST_PROBLEMS


def rating_band(rating: int | None, width: int = 400) -> tuple[str, ...]:
    """Return a problem's band as its only label, or no label if it has no rating."""
    if rating is None:
        return ()
    floor = rating // width * width
    return (f"{floor}-{floor + width - 1}",)


def floor_of_band(row: Row) -> int:
    return int(row["rating"].rpartition("-")[0].rstrip("-"))


def by_band(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=floor_of_band)


def with_holm(rows: list[Row]) -> list[Row]:
    return [row | {"p_holm": p} for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True)]


def ranked(rows: list[Row], by: str, highest_first: bool) -> list[Row]:
    """Rows without enough data get no rank, and come last."""
    usable = sorted((r for r in rows if r["enough_data"]), key=lambda r: -r[by] if highest_first else r[by])
    values = [row[by] for row in usable]
    return [row | {"rank": values.index(row[by]) + 1} for row in usable] + [
        row | {"rank": None} for row in rows if not row["enough_data"]
    ]


class ProblemIndex:
    """Numbers the problems of one report, and holds the resamples and the number of bins that its figures share."""

    def __init__(self, identifiers: Iterable[str], bins: int = BINS) -> None:
        self.bins = bins
        self._numbers = {identifier: number for number, identifier in enumerate(dict.fromkeys(identifiers))}
        self.bootstrap = Bootstrap(len(self._numbers))

    def __len__(self) -> int:
        return len(self._numbers)

    def numbers(self, identifiers: Iterable[str]) -> Indices:
        return np.fromiter(map(self._numbers.__getitem__, identifiers), dtype=np.intp)

    def share(self, problem: Indices, hits: ArrayLike) -> Estimate:
        """Estimate the share of the cases that are hits."""
        return share(*self._total_and_count(problem, hits), distinct(problem))

    def mean(self, problem: Indices, values: ArrayLike) -> Estimate:
        return estimate(divide(*self._total_and_count(problem, values)), len(problem))

    def _total_and_count(self, problem: Indices, values: ArrayLike) -> tuple[Floats, Floats]:
        total, count = self.bootstrap.sums(problem, np.column_stack([values, np.ones(len(problem))])).T
        return total, count

    def mean_per_problem(self, problem: Indices, values: Floats) -> Floats:
        """Average each problem's values. A problem without any gets NaN."""
        return divide(np.bincount(problem, values, minlength=len(self)), np.bincount(problem, minlength=len(self)))

    def calibration(self, problem: Indices, cases: Forecasts) -> dict[str, Estimate]:
        return self.bootstrap.calibration(problem, cases, self.bins)


def paired_difference(first: Floats, second: Floats, problems: ProblemIndex) -> tuple[Estimate, PairedTest]:
    """Compare two rates for each problem, leaving out the problems where either is NaN."""
    both = np.flatnonzero(~np.isnan(first - second))
    test = paired_test(first[both], second[both])
    difference = problems.mean(both, first[both] - second[both])
    if not test.wins and not test.losses:  # resampling equal outcomes would claim certainty
        difference = difference._replace(low=None, high=None)
    return difference, test


def groups_of(labels_per_case: Iterable[tuple[str | None, ...]]) -> dict[str, Indices]:
    """Return the positions of the cases under each label, with the labels sorted."""
    codes: dict[tuple[str | None, ...], int] = defaultdict(itertools.count().__next__)
    code = np.fromiter(map(codes.__getitem__, labels_per_case), dtype=np.intp)
    holders: dict[str, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(codes), dtype=bool))
    for labels, number in codes.items():
        for label in filter(None, labels):
            holders[label][number] = True
    return {label: np.flatnonzero(holders[label][code]) for label in sorted(holders)}
