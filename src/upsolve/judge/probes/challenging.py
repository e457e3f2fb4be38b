"""Looking for faults in programs that pass the samples, and stating what the search assumed."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from upsolve.errors import InputError
from upsolve.judge.disclosure import Feedback, disclose
from upsolve.judge.local.judge import LocalJudge
from upsolve.judge.local.sanitizing import Sanitized
from upsolve.judge.probes.checkers import as_checker, fault_of_checker
from upsolve.judge.probes.faults import Suspect, denies_an_answer
from upsolve.judge.probes.grouping import Groups, grouped
from upsolve.judge.probes.inputs import LARGEST_SMALL_SIZE, Recipe, maker_of
from upsolve.judge.probes.launching import CannotProbe
from upsolve.judge.probes.probes import Probes
from upsolve.judge.probes.samples import sample_inputs
from upsolve.judge.probes.schedule import small_batches
from upsolve.judge.probes.stress import Scope, Search, Stress, largest_legal_size
from upsolve.judge.probes.subjects import InputAndAnswer
from upsolve.judge.probes.supply import LONGEST_SMALL_INPUT, Supply
from upsolve.judge.probes.validating import Validator, own_validator, written_validator
from upsolve.judge.verdict import TestResult
from upsolve.problems.answers import Answers, word_for_no_answer
from upsolve.problems.problem import Problem, Program, StdinProblem, has_checker

_BATCHES_FOR_GROUPING = 3
# A generator that repeats itself after more inputs than this may simply have run out of legal ones.
_FEW_INPUTS = 100


@dataclass(frozen=True)
class Tools:
    """The programs that a stress test uses. `validator` is a model's; a problem's own come with the problem."""

    generator: Program
    brute_force: Program | None = None
    validator: Program | None = None
    # What messages call the generator.
    generator_name: str = "the input generator"
    # A person's own brute force is worth waiting for, however slow it is.
    is_patient: bool = False


@dataclass(frozen=True)
class Challenger:
    probes: Probes
    answers: Answers
    # A model's function, which takes the place of the problem's comparison.
    checker: Program | None = None

    @property
    def problem(self) -> Problem:
        problem = self.probes.problem
        if self.checker and isinstance(problem, StdinProblem):
            return replace(problem, checker=as_checker(self.checker), checker_flags=(), several_answers=False)
        return problem

    @property
    def may_differ(self) -> bool:
        """Tell whether a right program's output may differ from the answer, with no checker to decide."""
        if has_checker(self.problem):
            return False
        return self.answers.count != "one" or self.probes.has_its_own_oracle

    @property
    def assumptions(self) -> tuple[str, ...]:
        if self.checker:
            return self.answers.reason, "a model wrote the checker, so what it says is model-derived"
        if not self.answers.reason or has_checker(self.problem):
            return ()
        return (f"{self.answers.reason} (--answers one or several settles it)",)

    @property
    def _judge(self) -> LocalJudge:
        return self.probes.judge()

    def on_samples(self, program: Program) -> Feedback:
        """Judge a program on the samples, and mark each mismatch that proves nothing as doubtful."""
        feedback = disclose(self._judge.judge(self.problem, program), "visible")
        return replace(feedback, failures=tuple(map(self.weighed, feedback.failures)))

    def on_known_tests(self, program: Program, counterexamples: Sequence[InputAndAnswer]) -> Feedback:
        """Judge a program on the samples, if there are any, and then on the counterexamples."""
        feedback = self.on_samples(program) if self.problem.tests else Feedback("AC")
        if not passes(feedback) or not counterexamples:
            return feedback
        failed = self.first_failure(program, counterexamples)
        if failed is None:
            return feedback
        _, failure = failed
        return Feedback(failure.status, (failure,))

    def weighed(self, failure: TestResult) -> TestResult:
        """Mark a mismatch as doubtful unless it is proof. A function's tests are code, so their failures are proof."""
        if failure.status != "WA" or not isinstance(self.problem, StdinProblem):
            return replace(failure, doubtful=None)
        if failure.doubtful and not self.problem.several_answers:  # within a leeway that the statement may grant
            return failure
        is_proof = not self.may_differ or denies_an_answer(failure, word_for_no_answer(self.problem.statement))
        return replace(failure, doubtful=None if is_proof else True)

    def sanitize_samples(self, program: Program) -> TestResult | None:
        problem = self.problem
        if not isinstance(problem, StdinProblem) or not self.probes.has_sanitizers(program.language):
            return None
        with contextlib.suppress(CannotProbe), self._judge.turn(), self._suspect(program) as suspect:
            reports = itertools.starmap(suspect.undefined_behaviour, enumerate(problem.tests, start=1))
            return next(filter(None, reports), None)
        return None

    def first_failure(self, program: Program, cases: Sequence[InputAndAnswer]) -> tuple[int, TestResult] | None:
        """Return the first case that fails any check of a stress test, with its position."""
        with contextlib.suppress(CannotProbe), self._judge.turn(), self._suspect(program) as suspect:
            return suspect.first_fault(cases, len(cases))
        return None

    def stress(
        self, program: Program, tools: Tools, scope: Scope, on_found: Callable[[Stress], None] = lambda found: None
    ) -> Stress:
        remarks: list[str] = []
        if tools.brute_force:
            remarks += self.assumptions
        try:
            with (
                self._judge.turn(),
                self._supply(tools, scope.max_size, remarks) as supply,
                self._suspect(program) as suspect,
            ):
                if not scope.max_size and supply.validator and not tools.validator:
                    scope = replace(scope, max_size=largest_legal_size(supply))
                found = Search(suspect, supply, scope, on_found).run()
        except CannotProbe as reason:
            return Stress("unusable", note=str(reason)[:2000])
        if found.outcome == "none" and 0 < found.compared <= len(suspect.subject.unchecked):
            return Stress("unusable", note=suspect.subject.unchecked[0])
        if found.outcome == "none" and tools.is_patient and tools.brute_force and not found.compared:
            found = replace(found, outcome="inconclusive", note=f"no answer was compared, since {supply.trouble}")
        remarks += _weaknesses(found, supply, tools, scope)
        remarks += (f"the answer was right, but {said}" for said in suspect.harmless_overflows.values())
        if unchecked := suspect.subject.unchecked:
            remarks.append(f"{len(unchecked)} outputs got no verdict, since {unchecked[0]}")
        if suspect.no_sanitizers:
            remarks.append(suspect.no_sanitizers)
        return replace(found, remarks=tuple(remarks))

    def makes_only_large_inputs(self, generator: Program) -> bool:
        with (
            contextlib.suppress(CannotProbe),
            self._judge.turn(),
            maker_of(self._judge, self.problem, generator) as make,
        ):
            return any(len(made.text or "") > LONGEST_SMALL_INPUT for _, made in make([Recipe(0, 1)]))
        return False

    def groups(self, programs: Sequence[Program], tools: Tools, scope: Scope) -> Groups:
        with contextlib.suppress(CannotProbe), self._judge.turn(), contextlib.ExitStack() as stack:
            supply = stack.enter_context(self._supply(tools, scope.max_size, []))
            batches = small_batches(scope.seed, scope.max_size or LARGEST_SMALL_SIZE)
            recipes = [recipe for batch in itertools.islice(batches, _BATCHES_FOR_GROUPING) for recipe in batch]
            cases = [one.case for one in supply.cases(recipes) if not one.is_large]
            subjects = [stack.enter_context(self.probes.subject(program, self.problem)) for program in programs]
            if cases:
                return grouped(subjects, cases, self.problem.limits.seconds)
        return Groups((tuple(range(len(programs))),))

    def fault_of_checker(self, function: Program) -> str:
        assert isinstance(self.problem, StdinProblem)
        with self._judge.turn():
            return fault_of_checker(self._judge, self.problem, function)

    def fault_of_validator(self, function: Program) -> str:
        """Return why a model's validator cannot be trusted, or "" if it accepts the samples."""
        with self._judge.turn(), written_validator(self._judge, self.problem, function) as validator:
            return _refusal_among(sample_inputs(self.problem), validator)

    @contextlib.contextmanager
    def _supply(self, tools: Tools, max_size: int | None, remarks: list[str]) -> Iterator[Supply]:
        with contextlib.ExitStack() as stack:
            make = stack.enter_context(maker_of(self._judge, self.problem, tools.generator))
            brute_force = None
            if tools.brute_force:
                brute_force = stack.enter_context(self.probes.subject(tools.brute_force, name="the brute force"))
            if tools.validator:
                validator: Validator | None = stack.enter_context(
                    written_validator(self._judge, self.problem, tools.validator)
                )
                remarks.append("a model wrote the input validator")
            else:
                validator = self._own_validator(stack, remarks)
            is_known = max_size is not None or (validator is not None and not tools.validator)
            yield Supply(make, brute_force, validator, is_known, self.problem.limits.seconds, tools.is_patient)

    def _own_validator(self, stack: contextlib.ExitStack, remarks: list[str]) -> Validator | None:
        """Combine those of the problem's validators that run here and accept the samples."""
        problem = self.problem
        if not isinstance(problem, StdinProblem):
            return None
        samples = sample_inputs(problem)
        working = []
        for program in problem.validators:
            try:
                with own_validator(self._judge, problem, [program]) as validator:
                    fault = _refusal_among(samples, validator)
            except (CannotProbe, InputError) as error:
                fault = str(error)[:300]
            if fault:
                remarks.append(f"the input validator {next(iter(program.files))} is not used: {fault}")
            else:
                working.append(program)
        if working:
            return stack.enter_context(own_validator(self._judge, problem, working))
        return None

    @contextlib.contextmanager
    def _suspect(self, program: Program) -> Iterator[Suspect]:
        problem = self.problem
        language = self._judge.languages.toolchain(program.language).language
        with self.probes.subject(program, problem) as subject, contextlib.ExitStack() as stack:
            if not isinstance(problem, StdinProblem):
                yield Suspect(subject, None, self.may_differ, None)
                return

            def sanitize() -> Sanitized:
                judging = stack.enter_context(self._judge.judging(replace(problem, checker="tokens"), program))
                return Sanitized(judging, language.sanitize + language.harmless)

            word = word_for_no_answer(problem.statement)
            yield Suspect(subject, sanitize if language.sanitize else None, self.may_differ, word)


def passes(on_samples: Feedback) -> bool:
    """Tell whether a program passed the samples, apart from doubtful mismatches."""
    return all(failure.doubtful for failure in on_samples.failures)


def _refusal_among(samples: Sequence[str], validator: Validator) -> str:
    for sample, objection in zip(samples, validator(samples), strict=True):
        if objection:
            return f"it refuses the sample {sample[:200]!r} ({objection})"
    return ""


def _weaknesses(found: Stress, supply: Supply, tools: Tools, scope: Scope) -> Iterator[str]:
    if supply.illegal:
        yield f"the input validator refused {supply.illegal} inputs, such as {supply.objection}"
    if found.outcome in ("found", "unusable"):
        return
    if len(supply.seen) < _FEW_INPUTS and 10 * len(supply.seen) < supply.made:
        yield f"{tools.generator_name} repeats itself: of its {supply.made} inputs, {len(supply.seen)} were distinct"
    if not found.compared:
        yield "no answer was compared with a brute force's, so only a crash or a broken limit could show"
    if scope.max_size and found.largest_size < scope.max_size and supply.trouble:
        yield f"nothing of size {scope.max_size} was tried: {supply.trouble}"
    if not scope.max_size and not supply.made_large_inputs:
        yield f"sizes went up to {found.largest_size}; give --max-size to test at the problem's limits"
