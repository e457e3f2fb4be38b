"""The report of a run, and of the study that it belongs to."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from upsolve.db.connection import Database
from upsolve.errors import InputError
from upsolve.garbage import without_garbage_collection
from upsolve.judge.disclosure import FEEDBACK_MEANING
from upsolve.options import BINS
from upsolve.problems.left_out import abridged
from upsolve.reports.auto_steps import harm_notes, step_rows
from upsolve.reports.breakdowns import Cutoffs, contest_report, cutoff_of
from upsolve.reports.comparisons import comparison_for
from upsolve.reports.critics import critic_pairs, critic_rows, ensemble_row
from upsolve.reports.leaderboard import by_lift, leaderboards_of
from upsolve.reports.pass_at_k import pass_at_k_report
from upsolve.reports.rows import ProblemIndex
from upsolve.reports.shapes import Report, Row
from upsolve.reports.solving import Solving
from upsolve.reports.studies.report import Solves, StudyFacts, study_report
from upsolve.strategies.auto.decisions import decisions_of_run
from upsolve.trace.facts import DiagnosisFact, choice_facts, diagnosis_facts, solve_facts
from upsolve.trace.levels import conditions_of
from upsolve.trace.runs import Run, find_study, runs_of
from upsolve.trace.summary import doubtful_solves

_FORK = "A fork: it holds only solves that had failed, so its rates are not those of the whole set."


def report_of(db: Database, run: Run, bins: int = BINS, cutoffs: Cutoffs | None = None) -> Report:
    cutoffs = cutoffs or {}
    # The collector would walk every row that is loaded, again and again, and free nothing.
    with db.snapshot(), without_garbage_collection():
        if run.study_id:
            runs = runs_of(db, run.study_id)
        else:
            runs = [run]
        solves = {one.id: solve_facts(db, one) for one in runs}
        diagnoses = {one.id: diagnosis_facts(db, one) for one in runs}
        problems = ProblemIndex((solve.problem for one in (run, *runs) for solve in solves[one.id].values()), bins)
        if unknown := cutoffs.keys() - {"", *(one.settings.generator.name for one in runs if one.settings.generator)}:
            raise InputError(f"a cut-off is given for {min(unknown)}, which is not a generator of this report")
        cutoff = cutoff_of(run.settings.generator, cutoffs)
        report = _run_report(db, run, solves[run.id], diagnoses[run.id], problems, cutoff)
        report["study"] = None
        if run.study_id:
            study = find_study(db, run.study_id)
            report["study"] = study_report(study, runs, StudyFacts(db, solves, diagnoses, problems, cutoffs))
        report["leaderboard"] = _leaderboard_for(db, run, report["study"])
        if report["leaderboard"]:
            report["critics"] = by_lift(report["critics"], report["leaderboard"])
        return cast(Report, report)


def _leaderboard_for(db: Database, run: Run, study: Row | None) -> list[Row] | None:
    compared = comparison_for(db, run)
    if not compared:
        return None
    if study and study["id"] == compared[0].study_id:  # the study's report has worked it out
        return [row for row in study["leaderboard"] if row["generator"] == conditions_of(run.cell)]
    return list(leaderboards_of(db, compared, breakdowns=False)["leaderboard"])


def _weak_tests(run: Run) -> list[str]:
    count = len(run.settings.weakly_tested)
    if count:
        return [f"AC is weak on {count} of the problems, which have only their short tests; codeforces+ adds more."]
    return []


def _last_round(run: Run, solves: Solves) -> int:
    """A project takes a round for each build, however many repairs each task is allowed."""
    return max(run.settings.rounds, *(len(solve.attempts) - 1 for solve in solves.values()))


def _run_report(
    db: Database, run: Run, solves: Solves, diagnoses: list[DiagnosisFact], problems: ProblemIndex, cutoff: str | None
) -> Row:
    settings = run.settings
    outcomes = Counter(solve.outcome for solve in solves.values())
    solving = Solving(list(solves.values()), _last_round(run, solves), problems)
    decisions = decisions_of_run(db, run.id)
    head = {
        "run": run.id,
        "created": run.created,
        "source": settings.source,
        "generator": settings.generator and settings.generator.label,
        "samples": settings.samples,
        "bins": problems.bins,
        "strategy": settings.strategy,
        "stateless": settings.stateless,
        "rounds": settings.rounds,
        "feedback": settings.feedback,
        "feedback_meaning": FEEDBACK_MEANING[settings.feedback],
        "sandbox": run.sandbox,
        "prompt_version": run.prompt_version,
        "prompt_versions": {str(role): version for role, version in settings.prompt_versions.items()},
        "notes": list(dict.fromkeys(model.note for model in settings.models if model.note))
        + list(settings.changes)
        + abridged(list(settings.grants))
        + _weak_tests(run)
        + harm_notes(decisions, diagnoses)
        + ([_FORK] if settings.fork else []),
        "problems": len(solves),
        "attempts": sum(len(solve.attempts) for solve in solves.values()),
        "solved": outcomes["solved"],
        "unverified": outcomes["unverified"],
        "doubtful": doubtful_solves(db, run),
        "left_out": len(settings.left_out),
        "errors": outcomes["error"],
        "unfinished": outcomes[None] + outcomes["paused"],
    }
    several = len(settings.critic_names) > 1
    with ThreadPoolExecutor(1) as aside:  # the resampling runs outside the interpreter's lock
        critics = aside.submit(critic_rows, diagnoses, solves, problems)
        return solving.summary(head) | {
            "by_rating": solving.by_rating(),
            "by_tag": solving.by_tag(),
            **contest_report(list(solves.values()), solving, problems, cutoff),
            **pass_at_k_report(solves.values(), problems),
            "steps": step_rows(decisions, solves, problems),
            "critics": critics.result(),
            "critic_pairs": critic_pairs(diagnoses, solves, problems),
            "ensemble": ensemble_row(choice_facts(db, run), solves, problems) if several else None,
        }
