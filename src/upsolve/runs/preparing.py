"""Choosing, among the problems that were read, those that a run can work on."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from upsolve.errors import InputError, Unusable
from upsolve.judge.local.judge import LocalJudge, usable_cores
from upsolve.judge.online.judge import sample_check
from upsolve.judge.online.session import Session, Sites
from upsolve.judge.timing import with_derived_limit
from upsolve.judge.vetting import without_wrong_examples
from upsolve.models.catalog import for_whole_programs
from upsolve.problems.contest_sets import with_revision
from upsolve.problems.formats.open_r1 import WEAK_TESTS
from upsolve.problems.grants import READ_FROM_STATEMENT
from upsolve.problems.left_out import LeftOut, abridged
from upsolve.problems.problem import Problem, ProjectProblem, StdinProblem, with_limits_for
from upsolve.runs.cluster import Cluster
from upsolve.trace.settings import RunSettings

log = logging.getLogger(__name__)


def for_site(problems: Sequence[Problem], site: str, language: str, sites: Sites, left_out: LeftOut) -> list[Problem]:
    """Have `site` judge the problems. Those that take no program in this language go in `left_out`."""
    session = sites.named(site)
    problems = [_judged_by(session, problem) for problem in problems]
    session.require_sign_in()
    session.refuse_during_a_contest()

    def check(problem: Problem) -> None:
        with session.step(f"checking {problem.id}") as adapter:
            adapter.check_problem(_path_on(session, problem), language)

    return left_out.usable(problems, check)


def _judged_by(session: Session, problem: Problem) -> Problem:
    path = _path_on(session, problem)
    assert isinstance(problem, StdinProblem)
    if not problem.statement.strip():  # as Competitive Companion sends it
        problem = session.fetch(path)
    return replace(problem, site=session.name)


def _path_on(session: Session, problem: Problem) -> str:
    path = None
    if isinstance(problem, StdinProblem) and problem.url:
        path = session.path_of(problem.url)
    if not path:
        raise InputError(f"{problem.id} is not a problem of {session.name}, so it cannot be judged there")
    return path


def prepared(
    problems: Sequence[Problem],
    language: str,
    judge: LocalJudge | Cluster,
    left_out: LeftOut | None = None,
    needs_statement: bool = True,
) -> list[Problem]:
    """Return the problems that can be solved and judged. The others go in `left_out`."""

    def check(problem: Problem) -> None:
        if isinstance(problem, StdinProblem) and problem.site:
            judge.check(sample_check(problem), language)
        else:
            judge.check(problem, language)
        if needs_statement and not problem.statement.strip():
            raise Unusable(
                f"{problem.id} has no statement for a model to read; put a statement.md in its folder, "
                'or a "statement" field in its JSON'
            )

    left_out = left_out or LeftOut()
    problems = [with_limits_for(judge.languages.name_of(language), problem) for problem in problems]
    problems = [with_derived_limit(problem, judge) for problem in left_out.usable(problems, check)]
    left_out.announce()
    for note in abridged([f"{problem.id}: {note}" for problem in problems for note in problem.notes]):
        log.warning("%s", note)
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(lambda problem: without_wrong_examples(problem, judge), problems))


def with_notes_on(
    settings: RunSettings, problems: Sequence[Problem], left_out: LeftOut, judge: LocalJudge | Cluster
) -> RunSettings:
    """Record what follows from the problems: a report's notes, their compiler, and the room for a reply."""
    settings = with_room_for(settings, problems)
    grants = (f"{one.id}: {note}" for one in problems for note in one.notes if note.startswith(READ_FROM_STATEMENT))
    weakly_tested = (one.id for one in problems if any(note.startswith(WEAK_TESTS) for note in one.notes))
    compiler = ""
    if isinstance(judge, LocalJudge) and any(isinstance(one, StdinProblem) and not one.site for one in problems):
        compiler = judge.languages.toolchain(settings.language).compiler
    return replace(
        settings,
        source=with_revision(settings.source),
        left_out=tuple(left_out.notes),
        grants=tuple(grants),
        weakly_tested=tuple(weakly_tested),
        compiler=compiler,
    )


def with_room_for(settings: RunSettings, problems: Sequence[Problem | ProjectProblem]) -> RunSettings:
    if settings.generator and any(isinstance(problem, StdinProblem) for problem in problems):
        settings = replace(settings, generator=for_whole_programs(settings.generator))
    return with_room_for_critics(settings, problems)


def with_room_for_critics(settings: RunSettings, problems: Sequence[Problem | ProjectProblem]) -> RunSettings:
    if not any(isinstance(problem, StdinProblem) for problem in problems):
        return settings
    critics = (for_whole_programs(model) if model.works_first else model for model in settings.model_critics)
    return replace(settings, model_critics=tuple(critics))
