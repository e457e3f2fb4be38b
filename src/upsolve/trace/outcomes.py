"""What came of earlier diagnoses and attempts, for calibration and for comparing critics."""

import json
from collections.abc import Sequence

from upsolve.calibration.recalibration import Outcome
from upsolve.db.connection import Database
from upsolve.models.prompts.versions import Versions, roles_of_critic
from upsolve.models.roles import Role
from upsolve.trace.runs import ARM, CRITICS_COMPARED, Levels, Run, Task, settings_by_run
from upsolve.trace.settings import RunSettings


def outcomes_for(
    db: Database, settings: RunSettings, prompts: Versions, before_study: int | None = None
) -> list[Outcome]:
    """Return the outcomes of these critics' diagnoses that this generator acted on alone.

    Only runs with the same feedback and prompts count. A request or a patch that several runs share counts once.
    """
    assert settings.generator is not None
    sql = """
        select p.id, d.critic, d.failure_class, d.confidence, next.status = 'AC', 1 / min(c.probability), d.rule
        from runs r
        join solves s on s.run_id = r.id
        join problems p on p.hash = s.problem_hash and not p.only_samples
        join choices c on c.solve_id = s.id
        join diagnoses d on d.solve_id = s.id and d.round = c.round and d.critic = c.sole_critic
        join attempts next on next.solve_id = s.id and next.round = c.round + 1
        left join calls k on k.solve_id = s.id and k.round = next.round and k.role = ? and k.state = 'done'
            and k.sample = (select count(*) from withheld where solve_id = s.id and round = next.round)
        where (k.model = ? or next.patched_by = d.critic) and r.id in (select value from json_each(?)) and d.critic = ?
        group by coalesce(k.request_hash, p.hash || next.code), d.critic
    """
    outcomes = []
    # The critic's prompt means nothing to a critic that is a function.
    critics_by_roles: dict[tuple[Role, ...], list[str]] = {}
    for name in settings.function_critics:
        critics_by_roles.setdefault((Role.GENERATOR,), []).append(name)
    for model in settings.model_critics:
        critics_by_roles.setdefault((Role.GENERATOR, *roles_of_critic(model)), []).append(model.label)
    for roles, critics in critics_by_roles.items():
        runs = runs_with(db, settings.feedback, {role: prompts[role] for role in roles}, before_study)
        earlier = settings_by_run(db, runs)
        for critic in critics:
            alike = [run for run in runs if has_the_same_parts(earlier[run], settings, [critic])]
            values = [Role.GENERATOR, settings.generator.label, json.dumps(alike), critic]
            outcomes += [Outcome(*row) for row in db.rows(sql, values)]
    return outcomes


def has_the_same_parts(earlier: RunSettings, settings: RunSettings, critics: Sequence[str]) -> bool:
    """Return whether the generator, and each of these critics that both runs have, is unedited between the runs."""
    if not earlier.generator or not settings.generator or not earlier.generator.is_like(settings.generator):
        return False
    return all(earlier.has_the_same_critic(settings, critic) for critic in critics)


def runs_with(db: Database, feedback: str, prompts: Versions, before_study: int | None) -> list[int]:
    """Return the runs that had this feedback mode and these prompt versions."""
    sql = """select id, json_extract(settings, '$.prompt_versions') from runs
             where feedback = ?1 and (?2 is null or id < (select min(id) from runs where study_id = ?2))"""
    runs = db.rows(sql, [feedback, before_study])
    return [key for key, versions in runs if prompts.items() <= json.loads(versions or "{}").items()]


def runs_comparing_critics(db: Database) -> list[tuple[int, Levels, str | None, str]]:
    """Return the study, levels, generator and feedback mode of each run in a comparison, the latest first."""
    sql = """select t.id, r.cell, r.generator, r.feedback from studies t join runs r on r.study_id = t.id
             where t.kind = 'compare' or json_extract(r.cell, '$.arm') = ? order by r.id desc"""
    rows = db.rows(sql, [CRITICS_COMPARED])
    return [(study, json.loads(cell), generator, feedback) for study, cell, generator, feedback in rows]


def studies_on_failures(db: Database, run_id: int) -> list[tuple[int, str | None]]:
    """Return each `critics compare` that began from this run's failures, with its generator. The latest is first."""
    # A study's plan names its source by a number that merging changes, so look for the failure itself.
    sql = """
        select t.id, r.generator from runs own join studies t on t.kind = 'compare'
        join runs r on r.id = (select min(id) from runs where study_id = t.id)
        join solves first on first.id = (select min(id) from solves where run_id = r.id)
        where own.id = ? and t.id is not own.study_id and r.feedback = own.feedback
          and exists (
            select 1 from solves s join attempts a on a.solve_id = s.id
            where s.run_id = own.id and s.problem_hash = first.problem_hash and a.code = first.given_code)
        order by t.id desc
    """
    return db.rows(sql, [run_id])


def failures_of(db: Database, run: Run) -> list[Task]:
    """Return each distinct program that the loop saw fail, first attempts first."""
    sql = """
        select s.problem_hash, a.code, s.language from attempts a join solves s on s.id = a.solve_id
        where s.run_id = ? and a.base_status != 'AC' and (not ? or exists (
            select 1 from json_each(a.verdict, '$.tests')
            where json_extract(value, '$.visible') and json_extract(value, '$.status') != 'AC'))
        group by s.problem_hash, a.code order by min(a.round), min(s.id)
    """
    # An import is judged without the statement's examples, so its verdicts cannot tell what a loop would see.
    only_visible = run.settings.feedback == "visible" and not run.settings.only_judges_samples
    return [Task(problem, code, language=language) for problem, code, language in db.rows(sql, [run.id, only_visible])]


def tokens_of_repair(db: Database, control: Run) -> int | None:
    """Return the mean tokens that this study's repair loops used on a problem where they ran out of rounds.

    The costliest loop that matches the control counts. All problems share one budget; otherwise a quick repair would
    leave resampling too few tokens.
    """
    shared = {factor: level for factor, level in control.cell.items() if factor not in ("strategy", "memory", ARM)}
    sql = """select id, cell from runs where study_id = ? and json_extract(settings, '$.seed') = ?
             and json_extract(settings, '$.rounds') > 0 and not json_extract(settings, '$.resamples')
             and json_extract(cell, '$.baseline') is null and json_extract(cell, '$.arm') is not ?"""
    loops = db.rows(sql, [control.study_id, control.settings.seed, CRITICS_COMPARED])
    matching = [key for key, cell in loops if shared.items() <= json.loads(cell).items()]
    sql = """
        select max(tokens) from (
            select coalesce(avg(iif(outcome = 'unsolved', tokens, null)), max(tokens)) as tokens from (
                select s.run_id, s.outcome, total(c.input_tokens) + total(c.output_tokens) as tokens
                from solves s join calls c on c.solve_id = s.id and c.state = 'done'
                where s.run_id in (select value from json_each(?)) group by s.id
            ) group by run_id
        )
    """
    ((tokens,),) = db.rows(sql, [json.dumps(matching)])
    if not tokens:
        return None
    return round(float(tokens))
