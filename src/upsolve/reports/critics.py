"""Whether each critic's confidence matches how often following it fixed the program."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from upsolve.calibration.bootstrap import Estimate, Indices, estimate, share
from upsolve.calibration.measures import BINS, Floats, Forecasts, bin_of, divide, forecasts
from upsolve.reports.rows import Problems, Row, groups_of, is_enough, ranked, row_of
from upsolve.trace.facts import DiagnosisFact, SolveFact


def was_fixed(solve: SolveFact, round: int) -> bool | None:
    """None if nothing followed, or if passing would prove nothing."""
    if solve.only_samples or round + 1 >= len(solve.attempts):
        return None
    return solve.attempts[round + 1].status == "AC"


def critic_rows(diagnoses: Iterable[DiagnosisFact], solves: Mapping[int, SolveFact], problems: Problems) -> list[Row]:
    """Ranked by Brier score, which rewards both calibration and telling cases apart."""
    by_critic = defaultdict(list)
    for diagnosis in diagnoses:
        by_critic[diagnosis.critic].append(diagnosis)
    rows = [_critic_row(critic, own, solves, problems) for critic, own in sorted(by_critic.items())]
    return ranked(rows, by="brier", highest_first=False)


def _critic_row(
    critic: str, diagnoses: Sequence[DiagnosisFact], solves: Mapping[int, SolveFact], problems: Problems
) -> Row:
    problem = problems.numbers(solves[d.solve_id].problem for d in diagnoses)
    fixed = np.array([was_fixed(solves[d.solve_id], d.round) if d.followed else None for d in diagnoses], dtype=float)
    stated, calibrated, chance = np.array([(d.confidence, d.calibrated, d.followed) for d in diagnoses], dtype=float).T
    effort = effort_columns(diagnoses)

    def figures(labels: Row, cases: Indices) -> Row:
        scored = cases[~np.isnan(fixed[cases])]
        as_stated = forecasts(stated[scored], fixed[scored], 1 / chance[scored])
        measures = problems.bootstrap.calibration(problem[scored], as_stated)
        if "critic" in labels:
            after = problems.bootstrap.calibration(problem[scored], as_stated._replace(confidence=calibrated[scored]))
            measures |= {"calibrated_ece": after["ece"], "calibrated_brier": after["brier"]}
            labels = labels | {"reliability": reliability(as_stated)}
        counts = {"n": len(scored), "diagnoses": len(cases), "enough_data": is_enough(problem[scored])}
        return row_of(labels | counts, measures | effort_figures(effort[cases], problem[cases], problems))

    classes = groups_of(filter(None, (d.failure_class,)) for d in diagnoses)
    tags = groups_of(solves[d.solve_id].tags for d in diagnoses)
    return figures({"critic": critic}, np.arange(len(diagnoses))) | {
        "outages": sum(d.abstention in ("outage", "timeout") for d in diagnoses),
        "by_class": [figures({"failure_class": name}, cases) for name, cases in classes.items()],
        "by_tag": [figures({"tag": name}, cases) for name, cases in tags.items()],
    }


def ensemble_row(choices: Iterable[tuple[int, int, float]], solves: Mapping[int, SolveFact], problems: Problems) -> Row:
    """The advice that was followed, whoever gave it, against the ensemble's calibrated confidence."""
    scored = [(solves[key].problem, confidence, was_fixed(solves[key], round)) for key, round, confidence in choices]
    scored = [case for case in scored if case[2] is not None]
    problem = problems.numbers(case[0] for case in scored)
    cases = forecasts([case[1] for case in scored], [bool(case[2]) for case in scored])
    labels = {
        "critic": "ensemble",
        "n": len(scored),
        "enough_data": is_enough(problem),
        "reliability": reliability(cases),
    }
    return row_of(labels, problems.bootstrap.calibration(problem, cases))


def effort_columns(diagnoses: Sequence[DiagnosisFact]) -> Floats:
    """An outage is not the critic's doing, so it is left out of abstentions and latency."""
    rows = [(d.abstention in (None, "malformed"), d.abstention == "malformed", d.seconds, d.cost) for d in diagnoses]
    columns = np.array(rows, dtype=float)
    columns[:, 2] *= columns[:, 0]
    return columns


def effort_figures(effort: Floats, problem: Indices, problems: Problems) -> dict[str, Estimate]:
    answered, abstained, seconds, cost = problems.bootstrap.sums(problem, effort).T
    return {
        "abstention_rate": share(abstained, answered, len(np.unique(problem))),
        "seconds": estimate(divide(seconds, answered), answered[0]),
        "cost": estimate(divide(cost, answered), answered[0]),
    }


def reliability(cases: Forecasts) -> list[Row]:
    bins = bin_of(cases.confidence)
    count, weight, stated, hits = (
        np.bincount(bins, values, minlength=BINS)
        for values in (None, cases.weight, cases.weight * cases.confidence, cases.weight * cases.outcome)
    )
    return [
        {"confidence": float(stated[b] / weight[b]), "hit_rate": float(hits[b] / weight[b]), "n": int(count[b])}
        for b in range(BINS)
        if count[b]
    ]
