"""Critics ranked by how many more of the same failures get fixed with them than with no critic."""

from collections.abc import Mapping, Sequence

import numpy as np

from upsolve.calibration.bootstrap import Estimate, Indices, share
from upsolve.calibration.measures import Floats, divide
from upsolve.reports.factorial import paired_row, with_holm
from upsolve.reports.rows import Problems, Row, groups_of, is_enough, ranked, row_of
from upsolve.trace.facts import SolveFact


def leaderboard(arms: Mapping[str, Sequence[SolveFact]], control: str, problems: Problems) -> Row:
    """Every arm holds the same failures in the same order. One that any arm could not finish is left out of all."""
    complete = [
        dict(zip(arms, solves, strict=True))
        for solves in zip(*arms.values(), strict=True)
        if all(solve.counted and len(solve.attempts) == 2 and not solve.only_samples for solve in solves)
    ]
    problem = problems.numbers(case[control].problem for case in complete)
    fixed = {name: np.array([case[name].attempts[1].status == "AC" for case in complete], dtype=float) for name in arms}

    def rows_for(labels: Row, cases: Indices) -> list[Row]:
        def per_problem(name: str) -> Floats:
            sums = (np.bincount(problem[cases], v, minlength=len(problems)) for v in (fixed[name][cases], None))
            return divide(*sums)

        rows = []
        for name in arms:
            rates = per_problem(name)
            present = np.flatnonzero(~np.isnan(rates))
            hits, count = problems.bootstrap.sums(present, np.column_stack([rates[present], np.ones(len(present))])).T
            paired = paired_row({}, rates, per_problem(control), problems)
            lift = Estimate._make((paired["difference"], *paired["intervals"]["difference"], paired["n"]))
            tests = {key: None if name == control else paired[key] for key in ("wins", "losses", "p", "cohens_dz")}
            counts = {"n": len(cases), "problems": len(present), "enough_data": is_enough(problem[cases])}
            rows.append(
                row_of(
                    {**labels, "critic": name, **counts, **tests},
                    {"fixed": share(hits, count, len(present)), "lift": lift},
                )
            )
        return ranked(with_holm(rows), by="lift", highest_first=True)

    verdicts = groups_of((case[control].attempts[0].base_status,) for case in complete)
    tags = groups_of(case[control].tags for case in complete)
    return {
        "left_out": len(arms[control]) - len(complete),
        "leaderboard": rows_for({}, np.arange(len(complete))),
        "by_verdict": [row for name, cases in verdicts.items() for row in rows_for({"verdict": name}, cases)],
        "by_tag": [row for name, cases in tags.items() for row in rows_for({"tag": name}, cases)],
    }
