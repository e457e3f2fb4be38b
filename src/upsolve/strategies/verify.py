"""Test a few candidates against each other and a brute force, repair what is refuted, and submit only a survivor."""

import functools
import itertools
from dataclasses import dataclass, field, replace

from upsolve.generator.repetition import is_same_program, repeat_of
from upsolve.judge.disclosure import Feedback
from upsolve.judge.probes.challenging import passes
from upsolve.judge.probes.chance import Setbacks, ranked
from upsolve.judge.probes.grouping import Groups
from upsolve.judge.probes.subjects import InputAndAnswer
from upsolve.judge.verdict import TestResult
from upsolve.models.prompts.history import History, Turn
from upsolve.models.roles import Role
from upsolve.strategies.resample import LOWEST_TEMPERATURE
from upsolve.strategies.solve import REASK_TEMPERATURE, Solve
from upsolve.strategies.strategy import Strategy
from upsolve.strategies.stress import StressKit, stress_kit_of
from upsolve.strategies.toolmaker import MOST_CALLS, ROLES

CANDIDATES = 3
GROUPS = "groups"
_CASES = 1000
_SECONDS = 6.0


def verify(solve: Solve) -> None:
    """Each repair uses up one of the rounds, whether it follows a counterexample or the judge's verdict."""
    candidates = _Candidates(solve, stress_kit_of(solve))
    candidates.enter(candidates.first_programs(), 0)
    history: History = ()
    for round in itertools.count():
        while not candidates.survivors and _may_repair(solve, history, round):
            history += (candidates.to_repair(history),)
            candidates.enter([candidates.repair(history, round)], round, parent=history[-1].code)
        turn = solve.submit(candidates.take_best(round), round)
        if passes(turn.feedback) or solve.has_no_submission_left(round) or not _may_repair(solve, history, round):
            return
        candidates.rejected = turn
        if candidates.survivors:
            history += (turn,)


def _may_repair(solve: Solve, history: History, round: int) -> bool:
    return len(history) < solve.rounds and not solve.has_paid_enough(round + 1, solve.settings.token_budget)


@dataclass(frozen=True)
class Candidate:
    number: int
    code: str
    passes_samples: bool
    # Its failures on the samples, or the counterexample that refutes it.
    failures: tuple[TestResult, ...]
    # The number of the candidate that it repairs.
    parent: int | None = None

    @property
    def label(self) -> str:
        return _label(self.number)


def _label(number: int) -> str:
    return f" of candidate {number}"


@dataclass
class _Candidates:
    """The candidates of one solve."""

    solve: Solve
    kit: StressKit
    written: list[str] = field(default_factory=list)
    # The candidates that have not been submitted, and do not behave like one that was.
    waiting: list[Candidate] = field(default_factory=list)
    # The programs that pass the samples. Each is a witness for or against the brute force.
    witnesses: list[str] = field(default_factory=list)
    # What the judge has just said of a submission.
    rejected: Turn | None = None
    submitted: list[str] = field(default_factory=list)
    calls: int = 0

    @property
    def survivors(self) -> list[Candidate]:
        return [candidate for candidate in self.waiting if not candidate.failures]

    def first_programs(self) -> list[str]:
        """The first program is made as in every other strategy, so that comparisons start level."""
        warm = max(LOWEST_TEMPERATURE, self.solve.assistants.generator.model.temperature)
        return [self.solve.propose((), 0), *(self._write((), 0, warm) for _ in range(CANDIDATES - 1))]

    def repair(self, history: History, round: int) -> str:
        code = self._write(history, round, self.solve.assistants.generator.model.repair_temperature)
        for _ in range(self.solve.reasks):
            if not self._is_known(code):
                break
            told = replace(history[-1], repeat=repeat_of(code, self.written, self.solve.brief.language))
            code = self._write((*history[:-1], told), round, REASK_TEMPERATURE)
        return code

    def enter(self, programs: list[str], round: int, parent: str | None = None) -> None:
        """All are run on the samples before any is challenged, so that each has the others as witnesses."""
        new = []
        for code in programs:
            if not self._is_known(code):
                self.written.append(code)
                self.solve.journal.note_parent(code, parent)
                candidate = self._on_samples(len(self.written), code, round)
                new.append(replace(candidate, parent=self.written.index(parent) + 1 if parent is not None else None))
        self.witnesses += [candidate.code for candidate in new if candidate.passes_samples]
        self.waiting += [self._challenged(candidate, round) for candidate in new]

    def to_repair(self, history: History) -> Turn:
        """Return what the judge has just rejected, or else the latest of the candidates that came furthest."""
        if turn := self.rejected:
            self.rejected = None
            return turn
        if not self.waiting:  # the repair was a program that the judge has rejected
            return history[-1]
        candidate = max(reversed(self.waiting), key=lambda one: one.passes_samples)
        return Turn(candidate.code, Feedback(candidate.failures[0].status, candidate.failures))

    def take_best(self, round: int) -> str:
        """If no candidate survives, take the best of the rest, since a model's tests never overrule the judge."""
        self.rejected = None
        contenders = self.survivors or [one for one in self.waiting if one.passes_samples]
        if not contenders:
            return self.written[-1]
        winners = [contenders[position] for position in self._groups(contenders, round).members[0]]
        self.waiting = [candidate for candidate in self.waiting if candidate not in winners]
        self.submitted.append(winners[0].code)
        return winners[0].code

    def _write(self, history: History, round: int, temperature: float | None) -> str:
        solve = self.solve
        generator = solve.assistants.generator
        if temperature is not None:
            generator = generator.at(temperature)
        self.calls += 1
        return generator.propose(solve.brief, solve.remembered(history), round, role=Role.CANDIDATE, sample=self.calls)

    def _is_known(self, code: str) -> bool:
        return any(is_same_program(code, other, self.solve.brief.language) for other in self.written)

    def _on_samples(self, number: int, code: str, round: int) -> Candidate:
        solve = self.solve
        if solve.brief.interactive:
            return Candidate(number, code, True, ())

        def tried(kind: str, after_a_mismatch: bool) -> Feedback:
            trying = functools.partial(
                self.kit.tools.challenger(round, after_a_mismatch).on_samples, solve.program(code)
            )
            return solve.journal.finding(round, f"{kind}{_label(number)}", Feedback, trying)

        before = self.kit.tools.challenger(round)
        feedback = tried("samples", after_a_mismatch=False)
        if feedback.status == "WA" and not solve.brief.entry_point and self.kit.tools.challenger(round, True) != before:
            feedback = tried("samples again", after_a_mismatch=True)
        if passes(feedback):
            return Candidate(number, code, True, ())
        return Candidate(number, code, False, feedback.failures)

    def _challenged(self, candidate: Candidate, round: int) -> Candidate:
        solve = self.solve
        if candidate.passes_samples:
            fault = self._fault(candidate, round)
            if fault:
                candidate = replace(candidate, failures=(fault,))
            is_judged_here = not solve.probes.only_samples and not getattr(solve.probes.problem, "site", None)
            solve.journal.audit(round, candidate.number, solve.program(candidate.code), bool(fault), is_judged_here)
        solve.journal.note(round, f"candidate {candidate.number}", Candidate, lambda: candidate)
        solve.announce(f"candidate {candidate.number}: {_described(candidate)}")
        return candidate

    def _fault(self, candidate: Candidate, round: int) -> TestResult | None:
        kit = self.kit
        code = candidate.code
        label = candidate.label
        if failure := kit.regression(code, round, label) or kit.sanitized_sample(code, round, label):
            return failure
        scope = replace(kit.scope, cases=_CASES, seconds=_SECONDS)
        found = kit.stress(code, round, scope, label)
        if found and found.outcome == "found" and found.case and not self._has_a_witness(found.case, candidate, round):
            self.solve.announce(f"nothing bears out the brute force against candidate {candidate.number}")
            found = kit.stress(code, round, scope, f"{label}, with no brute force", compare=False)
        return kit.kept(found)

    def _has_a_witness(self, case: InputAndAnswer, accused: Candidate, round: int) -> bool:
        """A model's brute force is often wrong, so a second program must give its answer."""
        if case.answer is None:
            return True
        kit = self.kit
        for number, code in enumerate(self.witnesses, start=1):
            if code != accused.code and not kit.first_failure(f"witness {number}{accused.label}", code, [case], round):
                return True
        second = kit.tools.second_brute_force(round)
        if second is None:
            return False
        challenger = kit.tools.challenger(round)
        return self.solve.journal.finding(
            round, f"second opinion{accused.label}", bool, lambda: not challenger.first_failure(second, [case])
        )

    def _groups(self, contenders: list[Candidate], round: int) -> Groups:
        solve = self.solve
        kit = self.kit
        tools = kit.tools_for(round, compare=True, needs_answers=len(contenders) == 1)
        if tools is None and len(contenders) == 1:
            return Groups(((0,),))
        challenger = kit.tools.challenger(round)
        programs = [solve.program(candidate.code) for candidate in contenders]
        rank = functools.partial(ranked, solve.probes, programs, self._setbacks())
        if tools is None:
            return solve.journal.finding(round, GROUPS, Groups, rank)
        scope = replace(kit.scope, max_size=kit.tools.max_size())

        def grouped() -> Groups:
            """A model's inputs are meant to be legal, so they decide who agrees. The chances break ties."""
            by_chance = rank()
            order = [position for group in by_chance.members for position in group]
            groups = challenger.groups([programs[position] for position in order], tools, scope)
            if not groups.inputs:
                return by_chance
            members = tuple(tuple(order[place] for place in group) for group in groups.members)
            return replace(groups, members=members, chances=by_chance.chances)

        return solve.journal.finding(round, GROUPS, Groups, grouped)

    def _setbacks(self) -> Setbacks:
        refuted = [code for code in self.submitted if code in self.witnesses]
        return Setbacks(list(map(self.solve.program, refuted)), len(self.written) - len(self.witnesses))


def _described(candidate: Candidate) -> str:
    if not candidate.failures:
        return "survives"
    if candidate.passes_samples:
        return f"refuted, {candidate.failures[0].status}"
    return f"{candidate.failures[0].status} on the samples"


VERIFY = Strategy(
    verify,
    asks_critics=False,
    calls_once=CANDIDATES - 1 + MOST_CALLS + 1,
    roles=(Role.GENERATOR, Role.CANDIDATE, *ROLES),
)
