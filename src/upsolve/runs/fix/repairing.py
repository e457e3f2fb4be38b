"""Finding out why a person's program fails, and repairing it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from upsolve.config import Config
from upsolve.db.connection import Database
from upsolve.errors import InputError, UpsolveError
from upsolve.judge.probes.stress import Stress
from upsolve.judge.probes.subjects import InputAndAnswer
from upsolve.judge.sandbox.toolchains import read_program
from upsolve.judge.verdict import TestResult
from upsolve.options import EVIDENCE_ALONE, NO_MODEL, RunOptions, as_set
from upsolve.problems.left_out import LeftOut
from upsolve.problems.problem import Problem, Program, StdinProblem, has_only_samples, with_limits_for
from upsolve.runs.arguments.fixing import FixArguments
from upsolve.runs.fix.known import known_from, the_one_problem, with_headers
from upsolve.runs.plan import NewTask, Plan, PlannedRun
from upsolve.runs.preparing import for_site, prepared, with_room_for
from upsolve.runs.resolving import settings_for
from upsolve.runs.resources import Resources
from upsolve.runs.sets import load
from upsolve.runs.starting import start
from upsolve.strategies.fix import ASSUMPTIONS, DOUBTFUL_SAMPLES
from upsolve.strategies.stress import SEARCHES
from upsolve.text import read_bytes, unified_diff
from upsolve.trace.journal import Attempt, attempts_of, finding_of
from upsolve.trace.runs import solves_of
from upsolve.trace.settings import RunSettings
from upsolve.trace.steps import DiagnosisRecord, diagnoses_of, followed_diagnoses
from upsolve.trace.summary import RunSummary, summarise

FixOutcome = Literal["fixed", "unverified", "not fixed", "hint", "no failure found", "inconclusive", "doubtful"]


@dataclass(frozen=True)
class FixResult:
    """`counterexample` and `diagnosis` are about the person's program; `code` and `diff` are set if it was changed."""

    run: int
    problem: str
    outcome: FixOutcome
    attempts: int
    counterexample: TestResult | None
    stress: Stress | None
    diagnosis: DiagnosisRecord | None
    code: str | None
    diff: str | None
    # These say what was assumed, and what weakened the tests.
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Solved:
    """A finished solve, with what its strategy found in each round."""

    trace: Database
    summary: RunSummary
    solve_id: int
    attempts: list[Attempt]

    @property
    def last_round(self) -> int:
        return self.attempts[-1].round

    def failures(self, round: int) -> list[TestResult]:
        """Return the judge's failed tests, and those that only stress testing or the person could show."""
        return finding_of(self.trace, self.solve_id, round, "failures", list[TestResult]) or []

    def doubts(self, round: int) -> list[TestResult]:
        return finding_of(self.trace, self.solve_id, round, DOUBTFUL_SAMPLES, list[TestResult]) or []

    def last_search(self, round: int) -> Stress | None:
        for kind in reversed(SEARCHES):
            search = finding_of(self.trace, self.solve_id, round, kind, Stress)
            if search:
                return search
        return None

    def counterexamples(self) -> Iterator[InputAndAnswer]:
        for attempt in self.attempts:
            search = self.last_search(attempt.round)
            if search and search.outcome == "found" and search.case:
                yield search.case

    def remarks(self) -> tuple[str, ...]:
        remarks = []
        for attempt in self.attempts:
            remarks += finding_of(self.trace, self.solve_id, attempt.round, ASSUMPTIONS, list[str]) or []
        if search := self.last_search(0):
            remarks += search.remarks
        for one in diagnoses_of(self.trace, self.solve_id, 0):
            if one["abstention"] == "declined":
                remarks.append(f"{one['critic']} gave no diagnosis: {one['abstention_detail']}")
        return tuple(dict.fromkeys(remarks))


def fix_program(given: FixArguments, options: RunOptions, resources: Resources) -> FixResult:
    judge = resources.local_judge()
    wanted = as_set(given.problem)
    program = read_program(given.source, judge.languages, given.language)
    problem = the_one_problem(load(wanted, resources.sites))
    (problem,) = prepared([problem], program.language, judge, needs_statement=False)
    at_site = None
    if given.submit:
        at_site = _at_its_site(problem, program.language, resources)
    problem = with_headers(given, problem, judge.languages)
    known = known_from(given, problem, judge)
    settings = _settings(replace(options, language=program.language), str(wanted.source), resources.config, given.hint)
    settings = replace(with_room_for(settings, [problem]), known=known)

    first = last = _solve(problem, program.source, settings, options.max_cost, resources)
    attempts = len(first.attempts)
    passes = not first.failures(first.last_round)
    # Tests that passed the person's program cannot vouch for its repair.
    proven = first.summary.solved == 1 and first.attempts[0].verdict.status != "AC"
    if at_site and passes and attempts > 1:
        left = options.max_cost and max(0.0, options.max_cost - (first.summary.cost or 0))
        counterexamples = tuple(filter(None, (known.failing, *first.counterexamples())))
        known = replace(known, status=None, test=None, failing=None, counterexamples=counterexamples)
        settings = replace(settings, known=known)
        last = _solve(at_site, first.attempts[-1].program.source, settings, left, resources)
        attempts += len(last.attempts) - 1
        passes = last.summary.solved == 1
        proven = True

    code = None
    if passes and attempts > 1:
        code = last.attempts[-1].program.source.removesuffix("\n") + "\n"
    shown = [test for test in first.failures(0) if test.input is not None or test.error]
    shown += first.doubts(0)
    outcome = _outcome(code, proven, passes, given.hint)
    if passes and last.doubts(last.last_round):
        outcome = "doubtful"
    search = first.last_search(0)
    needs_a_search = has_only_samples(problem) or known.input_generator or known.brute_force
    if outcome == "no failure found" and needs_a_search and not (search and search.outcome == "none"):
        outcome = "inconclusive"
    return FixResult(
        run=last.summary.run,
        problem=problem.id,
        outcome=outcome,
        attempts=attempts,
        counterexample=next(iter(shown), None),
        stress=search,
        diagnosis=next(iter(followed_diagnoses(resources.trace, first.solve_id, 0)), None),
        code=code,
        diff=code and _diff(Path(given.source), program, code),
        remarks=first.remarks(),
    )


def _settings(options: RunOptions, source: str, config: Config, hint: bool) -> RunSettings:
    options = replace(options, strategy="fix")
    if not hint:
        if options.generator == NO_MODEL:  # where no patch is found, the person still gets a diagnosis
            options = replace(options, critics=(*options.critics, *EVIDENCE_ALONE))
        return settings_for(options, source, config, from_given=True)
    options = replace(options, rounds=0)
    if options.generator not in (NO_MODEL, RunOptions.generator):
        return settings_for(options, source, config)
    options = replace(options, generator=RunOptions.generator, allow_same_family=True)
    return replace(settings_for(options, source, config), generator=None)


def _solve(problem: Problem, code: str, settings: RunSettings, cap: float | None, resources: Resources) -> _Solved:
    (run,) = start(Plan([PlannedRun(settings, [NewTask(problem, code)])], cap), resources)
    summary = summarise(resources.trace, run)
    if summary.results[0].outcome in ("error", "paused"):
        raise UpsolveError(f"{summary.results[0].error}; `upsolve resume` tries again")
    (solve,) = solves_of(resources.trace, run)
    return _Solved(resources.trace, summary, solve.id, attempts_of(resources.trace, solve.id))


def _outcome(code: str | None, proven: bool, passes: bool, hint: bool) -> FixOutcome:
    if code and proven:
        return "fixed"
    if code:
        return "unverified"
    if passes:
        return "no failure found"
    if hint:
        return "hint"
    return "not fixed"


def _at_its_site(problem: Problem, language: str, resources: Resources) -> Problem:
    if not isinstance(problem, StdinProblem) or not problem.url:
        raise InputError(f"{problem.id} belongs to no site, so there is nowhere to --submit it")
    session, _ = resources.sites.locate(problem.url)
    (at_site,) = for_site([problem], session.name, language, resources.sites, LeftOut())
    return with_limits_for(language, at_site)


def _diff(path: Path, program: Program, code: str) -> str:
    """Give the diff the file's own line ends, so that it applies."""
    end = "\n"
    if b"\r\n" in read_bytes(path, 16):
        end = "\r\n"
    names = (f"a/{path.name}", f"b/{path.name}")
    return unified_diff(program.source.replace("\n", end), code.replace("\n", end), names)
