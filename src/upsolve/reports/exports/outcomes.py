"""A line for each attempt of a run or a study, from which its figures can be checked. It has no statement or code."""

from collections import Counter
from collections.abc import Iterator, Sequence

from upsolve.db.connection import Database
from upsolve.reports.levels import names_of
from upsolve.trace.facts import (
    DiagnosisFact,
    diagnosis_facts,
    parents_of_attempts,
    solve_facts,
    submitted_attempts,
    tokens_by_attempt,
)
from upsolve.trace.runs import Run

COLUMNS = (
    *("cell", "seed", "problem", "round", "repairs", "base_verdict", "verdict", "tokens"),
    *("repeated_error", "withheld", "critic", "failure_class", "rule", "confidence", "submitted"),
)


def outcome_lines(db: Database, runs: Sequence[Run]) -> Iterator[tuple[object, ...]]:
    for run, cell in zip(runs, _cell_names(runs), strict=True):
        followed = {(d.solve_id, d.round): d for d in diagnosis_facts(db, run) if d.followed}
        parents = parents_of_attempts(db, run)
        submitted = submitted_attempts(db, run)
        tokens = tokens_by_attempt(db, run)
        for key, solve in solve_facts(db, run).items():
            if not solve.counted:
                continue
            withheld = Counter(one.round for one in solve.withheld)
            errors_so_far = set()
            for round, attempt in enumerate(solve.attempts):
                verdict = attempt.status
                if verdict == "AC" and solve.only_samples:
                    verdict = "unverified"
                repeated = attempt.base_status != "AC" and attempt.signature in errors_so_far
                errors_so_far.add(attempt.signature)
                yield (
                    *(cell, run.settings.seed, solve.problem, round, parents[key, round], attempt.base_status, verdict),
                    *(tokens.get((key, round), 0), int(repeated), withheld[round]),
                    *_advice(followed.get((key, round - 1))),
                    int((key, round) in submitted),
                )


def _cell_names(runs: Sequence[Run]) -> list[str]:
    if not runs[0].study_id:
        return [f"run {run.id}" for run in runs]
    return names_of([run.cell for run in runs])


def _advice(diagnosis: DiagnosisFact | None) -> tuple[object, ...]:
    if diagnosis is None:
        return (None,) * 4
    return diagnosis.critic, diagnosis.failure_class, diagnosis.rule, f"{diagnosis.confidence:.6g}"
