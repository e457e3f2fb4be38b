"""What the trace's solves teach about the steps that can follow a failure."""

import json
from weakref import WeakKeyDictionary

from upsolve.db.connection import Database
from upsolve.judge.disclosure import disclose
from upsolve.models.prompts.versions import Versions
from upsolve.models.roles import Role
from upsolve.options import FeedbackMode
from upsolve.strategies.auto.decisions import steps_of_solve
from upsolve.strategies.auto.steps import FRESH, Claim, Course, Hearing, Lesson, Step
from upsolve.trace.journal import attempts_of
from upsolve.trace.outcomes import has_the_same_parts, runs_with
from upsolve.trace.runs import Run, settings_by_run

# The latest solves are the most like those to come, and reading more would only be slower.
MOST_SOLVES = 2000
# Every other strategy repairs with prompts or evidence of its own.
_SAME_STEPS = ("auto", "repair", "resample")
# A finished solve never changes, so its lessons are cached. They are keyed by request, which several runs may share.
_read: WeakKeyDictionary[Database, dict[int, dict[str, Lesson]]] = WeakKeyDictionary()


def lessons_for(db: Database, run: Run, problem_id: str, problem_hash: str) -> list[Lesson]:
    """Return the lessons of this run and of earlier runs like it, except those from the given problem.

    A study's runs do not teach each other. Unfinished solves count: those that pass finish first, so the finished ones
    alone would make every step look likelier than it is.
    """
    settings = run.settings
    assert settings.generator is not None
    prompts: Versions = {Role.GENERATOR: settings.prompt_versions[Role.GENERATOR]}
    earlier = settings_by_run(db, runs_with(db, settings.feedback, prompts, run.study_id))
    runs = [run.id, *(key for key, its in earlier.items() if has_the_same_parts(its, settings, settings.critic_names))]
    sql = """
        select s.id, r.strategy, s.outcome in ('solved', 'unsolved', 'unverified') from (
            select id, json_extract(settings, '$.strategy') as strategy from runs
            where id in (select value from json_each(?)) and generator = ?
              and json_extract(settings, '$.stateless') = ? and strategy in (select value from json_each(?))
            limit -1  -- or SQLite would read the settings again for every solve
        ) r
        join solves s on s.run_id = r.id join problems p on p.hash = s.problem_hash
        where p.id != ? and p.hash != ?
          and exists (select 1 from attempts where solve_id = s.id and round = 1)
        order by s.id desc limit ?
    """
    like_runs = [json.dumps(runs), settings.generator.label, settings.stateless, json.dumps(_SAME_STEPS)]
    solves = db.rows(sql, [*like_runs, problem_id, problem_hash, MOST_SOLVES])
    known = _read.setdefault(db, {})
    lessons: dict[str, Lesson] = {}
    for solve, strategy, is_finished in reversed(solves):
        its_lessons = known[solve] if solve in known else _lessons_of(db, solve, strategy, settings.feedback)
        if is_finished:
            known[solve] = its_lessons
        lessons |= its_lessons
    return list(lessons.values())


def _lessons_of(db: Database, solve: int, strategy: str, mode: FeedbackMode) -> dict[str, Lesson]:
    """A step has passed if the loop saw it pass, so nothing that the feedback mode hides is learnt."""
    first, *later = (disclose(attempt.verdict, mode) for attempt in attempts_of(db, solve))
    decided = steps_of_solve(db, solve)
    followed = dict(db.rows("select round, followed from choices where solve_id = ?", [solve]))
    sql = """select round, min(request_hash), total(input_tokens) + total(output_tokens) from calls
             where solve_id = ? and role = ? and state = 'done' group by round"""
    calls = {round: (request, tokens) for round, request, tokens in db.rows(sql, [solve, Role.GENERATOR])}
    _, first_tokens = calls.get(0, (None, None))
    course = Course().after(FRESH, first)
    lessons = {}
    for round, feedback in enumerate(later):
        critics = json.loads(followed.get(round, "[]"))
        step = decided.get(round, Step(round, next(iter(critics), None)))
        if strategy == "resample":
            step = FRESH
        if len(critics) <= 1 and round + 1 in calls:  # merged advice is no one critic's
            request, tokens = calls[round + 1]
            passed = feedback.status == "AC"
            lessons[request] = Lesson(course, _hearings(db, solve, round), step, tokens, passed, first_tokens)
        course = course.after(step, feedback)
    return lessons


def _hearings(db: Database, solve: int, round: int) -> tuple[Hearing, ...]:
    sql = """select critic, failure_class, confidence, (
                 select total(input_tokens) + total(output_tokens) from calls
                 where solve_id = d.solve_id and round = d.round and critic = d.critic and state = 'done')
             from diagnoses d where solve_id = ? and round = ?"""
    return tuple(
        Hearing(critic, None if confidence is None else Claim(failure_class, confidence), tokens)
        for critic, failure_class, confidence, tokens in db.rows(sql, [solve, round])
    )
