"""The plan for one run on a set of problems or on a file of samples, and going on with a run that was begun."""

from dataclasses import replace
from pathlib import Path

from upsolve.errors import InputError
from upsolve.options import EVIDENCE_ALONE, NO_CRITIC, ProblemSet, RunOptions
from upsolve.problems.left_out import LeftOut
from upsolve.runs.checking import check_parts
from upsolve.runs.given import Given, read_given
from upsolve.runs.plan import NewTask, Plan, PlannedRun
from upsolve.runs.preparing import for_site, prepared, with_notes_on
from upsolve.runs.refreshing import as_configured
from upsolve.runs.resolving import settings_for
from upsolve.runs.resources import Resources
from upsolve.runs.sets import load
from upsolve.runs.working import work
from upsolve.strategies.catalog import offered_strategy
from upsolve.trace.inputs import hash_of_file
from upsolve.trace.runs import Run, raise_cap, runs_of
from upsolve.trace.settings import RunSettings


def plan_solving(wanted: ProblemSet, options: RunOptions, resources: Resources) -> Plan:
    check_strategy(options)
    options = replace(options, language=resources.judge.languages.name_of(options.language))
    left_out = LeftOut()
    problems = load(wanted, resources.sites, options.site, left_out)
    if options.site:
        problems = for_site(problems, options.site, options.language, resources.sites, left_out)
    problems = prepared(problems, options.language, resources.judge, left_out)
    settings = with_notes_on(
        settings_for(options, str(wanted.source), resources.config), problems, left_out, resources.judge
    )
    return Plan([PlannedRun(settings, [NewTask(problem) for problem in problems])], options.max_cost)


def plan_solving_from(samples: Path, wanted: ProblemSet, options: RunOptions, resources: Resources) -> Plan:
    """Each sample is the first attempt of a solve."""
    check_strategy(options)
    if options.site:
        raise InputError("--samples is for the local judge; to repair one program on a site, use `upsolve fix`")
    given = read_given(samples, wanted, options.language, resources)
    settings = settings_for_given(given, samples, wanted, options, resources)
    return Plan([PlannedRun(settings, [given.task(solve) for solve in given.solves])], options.max_cost)


def plan_import(samples: Path, wanted: ProblemSet, options: RunOptions, resources: Resources) -> Plan:
    given = read_given(samples, wanted, options.language, resources)
    settings = settings_for_given(given, samples, wanted, replace(options, strategy="import"), resources)
    settings = replace(settings, rounds=max(len(solve.attempts) for solve in given.solves) - 1)
    return Plan([PlannedRun(settings, [given.task(solve, with_repairs=True) for solve in given.solves])], None)


def settings_for_given(
    given: Given, file: Path, wanted: ProblemSet, options: RunOptions, resources: Resources
) -> RunSettings:
    settings = settings_for(
        replace(options, language=given.language), str(wanted.source), resources.config, from_given=True
    )
    settings = with_notes_on(settings, given.problems, given.left_out, resources.judge)
    return replace(settings, samples=file.name, samples_hash=hash_of_file(file))


def check_strategy(options: RunOptions) -> None:
    chosen_critics = set(options.critics) - {*EVIDENCE_ALONE, NO_CRITIC}
    is_the_default = options.critics == RunOptions.critics
    if not offered_strategy(options.strategy).asks_critics and chosen_critics and not is_the_default:
        raise InputError(f"the strategy {options.strategy} asks no critic, so {min(chosen_critics)} would go unused")


def resume_run(run: Run, resources: Resources, max_cost: float | None, resubmit: bool) -> None:
    """A run that is part of a study goes on together with the study's other runs."""
    db = resources.trace
    runs = [run]
    if run.study_id:
        runs = runs_of(db, run.study_id)
    if max_cost is not None:
        check_parts([as_configured(one.settings, resources.config) for one in runs], max_cost, resources)
        runs = raise_cap(db, runs, max_cost)
    work(runs, resources, resubmit=resubmit)
