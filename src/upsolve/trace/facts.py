"""The short columns of a run, read in bulk for reports."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from upsolve.db.connection import Database
from upsolve.models.roles import Role
from upsolve.trace.runs import Run


class AttemptFact(NamedTuple):
    status: str
    base_status: str
    error_type: str | None
    signature: str | None
    repeat: str | None


class WithheldFact(NamedTuple):
    round: int
    same_as: int
    repeat: str


class Spend(NamedTuple):
    calls: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0
    # The time spent waiting for models and for probes.
    seconds: float = 0.0


class Challenges(NamedTuple):
    """Counts the candidates that passed the samples, by what the hidden and the generated tests said of them."""

    wrong: int = 0
    caught: int = 0
    right: int = 0
    accused: int = 0


@dataclass(slots=True)
class SolveFact:
    problem: str
    outcome: str | None
    rating: int | None
    tags: tuple[str, ...]
    only_samples: bool
    has_plus_tests: bool
    planted: str | None
    released: str | None = None
    attempts: list[AttemptFact] = field(default_factory=list)
    withheld: tuple[WithheldFact, ...] = ()
    spend: Spend = Spend()
    submissions: int = 0
    challenges: Challenges = Challenges()

    @property
    def counted(self) -> bool:
        """Return whether the solve came to its end. If not, only its finished rounds say anything about a model."""
        if not self.attempts:
            return False
        return self.outcome not in (None, "error", "paused") or self.attempts[-1].status == "AC"

    @property
    def proposals(self) -> list[AttemptFact]:
        """Return the attempts with each withheld repeat in its place, as if it had been judged again."""
        proposals = list(self.attempts)
        for withheld in reversed(self.withheld):
            proposals.insert(withheld.round, self.attempts[withheld.same_as]._replace(repeat=withheld.repeat))
        return proposals


class DiagnosisFact(NamedTuple):
    solve_id: int
    round: int
    critic: str
    abstention: str | None
    failure_class: str | None
    confidence: float
    # None where the critic had no fit, and was taken at its word.
    calibrated: float | None
    cause_confidence: float | None
    seconds: float
    suspect_lines: str | None
    # The chance that it was followed alone, if it was.
    followed: float | None
    cost: float | None
    # The evidence critic's rule that gave this diagnosis.
    rule: str | None


def solve_facts(db: Database, run: Run) -> dict[int, SolveFact]:
    sql = """select s.id, p.id, s.outcome, p.rating, p.tags, p.only_samples, p.has_plus_tests, s.planted, p.released
             from solves s join problems p on p.hash = s.problem_hash where s.run_id = ? order by s.id"""
    solves = {
        key: SolveFact(problem, outcome, rating, tuple(json.loads(tags)), *more)
        for key, problem, outcome, rating, tags, *more in db.rows(sql, [run.id])
    }
    sql = """select s.id, a.status, a.base_status, a.error_type, a.signature, a.repeat
             from solves s join attempts a indexed by attempts_in_brief on a.solve_id = s.id
             where s.run_id = ? order by s.id, a.round"""
    for row in db.rows(sql, [run.id]):
        solves[row[0]].attempts.append(AttemptFact._make(row[1:]))
    sql = """select s.id, w.round, w.same_as, w.repeat from solves s join withheld w on w.solve_id = s.id
             where s.run_id = ? order by s.id, w.round, w.sample"""
    for row in db.rows(sql, [run.id]):
        solves[row[0]].withheld += (WithheldFact._make(row[1:]),)
    sql = """select s.id, sum(c.state = 'done'), total(c.input_tokens) + total(c.output_tokens), total(c.cost),
                    sum(c.state != 'sent' and c.cost is null),
                    total(c.seconds) + (select total(seconds) from findings where solve_id = s.id)
             from solves s join calls c on c.solve_id = s.id where s.run_id = ? group by s.id"""
    for row in db.rows(sql, [run.id]):
        solves[row[0]].spend = Spend._make(row[1:])
    _add_submissions(db, run, solves)
    return solves


def _add_submissions(db: Database, run: Run, solves: dict[int, SolveFact]) -> None:
    """Count the programs sent to a site, or with the local judge those that would have been, and the challenges."""
    would_be = """select s.id, count(*) from solves s join attempts a indexed by submitted_attempts on a.solve_id = s.id
                  where s.run_id = ? and a.submitted group by s.id"""
    sent = """select s.id, count(*) from solves s join submissions u on u.solve_id = s.id
              where s.run_id = ? and u.state in ('sent', 'judged') group by s.id"""
    for key, count in (*db.rows(would_be, [run.id]), *db.rows(sent, [run.id])):
        solves[key].submissions = count
    sql = """select id, total(not is_right), total(accused and not is_right),
                    total(is_right), total(accused and is_right)
             from (select s.id, json_extract(f.result, '$.accused') as accused,
                          json_extract(f.result, '$.right') as is_right
                   from solves s join findings f on f.solve_id = s.id where s.run_id = ? and f.kind like 'audit %')
             group by id"""
    for key, *counts in db.rows(sql, [run.id]):
        solves[key].challenges = Challenges._make(map(int, counts))


def diagnosis_facts(db: Database, run: Run) -> list[DiagnosisFact]:
    sql = """
        select d.solve_id, d.round, d.critic, d.abstention, d.failure_class, d.confidence,
               nullif(d.calibrated, d.confidence), d.cause_confidence, d.seconds, d.suspect_lines,
               iif(c.sole_critic = d.critic, c.probability, null), d.cost, d.rule
        from solves s join diagnoses d on d.solve_id = s.id
        left join choices c on c.solve_id = d.solve_id and c.round = d.round
        where s.run_id = ?
    """
    return list(map(DiagnosisFact._make, db.rows(sql, [run.id])))


def tokens_by_attempt(db: Database, run: Run) -> dict[tuple[int, int], int]:
    """Return, by solve and round, the tokens used since the attempt before. A critic's count in the next round."""
    sql = """select s.id, c.round + (c.critic is not null), total(c.input_tokens) + total(c.output_tokens)
             from solves s join calls c on c.solve_id = s.id where s.run_id = ? group by 1, 2"""
    return {(solve_id, round): int(tokens) for solve_id, round, tokens in db.rows(sql, [run.id])}


def solves_without_answer(db: Database, run: Run) -> list[int]:
    """Return the solves in which a critic met an outage or a timeout."""
    sql = """select distinct s.id from solves s join diagnoses d on d.solve_id = s.id
             where s.run_id = ? and d.abstention in ('outage', 'timeout')"""
    return [key for (key,) in db.rows(sql, [run.id])]


def choice_facts(db: Database, run: Run) -> list[tuple[int, int, float]]:
    """Return the solve, round and confidence of each advice that was followed, merged or not."""
    sql = """select c.solve_id, c.round, c.confidence from solves s join choices c on c.solve_id = s.id
             where s.run_id = ? and c.confidence is not null"""
    return db.rows(sql, [run.id])


def repair_origins(db: Database, run: Run) -> dict[tuple[int, int], int]:
    """Return, by solve and round, the call that first made the attempt. Cells of one study may share it."""
    sql = """select c.solve_id, c.round, coalesce(c.shared_from, c.id) from solves s join calls c on c.solve_id = s.id
             where s.run_id = ? and c.role = ? and c.state = 'done'
               and c.sample = (select count(*) from withheld where solve_id = s.id and round = c.round)"""
    return {(solve_id, round): origin for solve_id, round, origin in db.rows(sql, [run.id, Role.GENERATOR])}


def failures_without_a_test(db: Database, run: Run) -> int:
    """Count the first attempts that failed only hidden tests."""
    sql = """select count(*) from solves s join attempts a on a.solve_id = s.id and a.round = 0
             where s.run_id = ? and a.base_status != 'AC' and not exists (
                 select 1 from json_each(a.verdict, '$.tests')
                 where json_extract(value, '$.visible') and json_extract(value, '$.status') != 'AC')"""
    return int(db.rows(sql, [run.id])[0][0])


def submitted_attempts(db: Database, run: Run) -> set[tuple[int, int]]:
    """Return the solve and round of each attempt that a site was sent, or with the local judge would have been."""
    sql = """select s.id, a.round from solves s join attempts a on a.solve_id = s.id
             where s.run_id = ? and a.submitted"""
    return set(db.rows(sql, [run.id]))


def parents_of_attempts(db: Database, run: Run) -> dict[tuple[int, int], int | None]:
    """Return the round that each attempt repairs, by its solve and its own round."""
    sql = "select s.id, a.round, a.parent from solves s join attempts a on a.solve_id = s.id where s.run_id = ?"
    return {(solve, round): parent for solve, round, parent in db.rows(sql, [run.id])}
