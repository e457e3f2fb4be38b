"""Judging a file of samples as a stream, and pass@k."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from upsolve.errors import InputError, JudgeError
from upsolve.judge.local.function_tests import seconds_on_tables
from upsolve.judge.verdict import Judge, Verdict
from upsolve.problems.problem import FunctionProblem, Problem, Program
from upsolve.problems.records import Record, read_records
from upsolve.problems.selection import Index
from upsolve.problems.syntax import definitions, try_parse

# Samples are read in batches. The other workers may get a batch or two ahead of a slow sample before they wait for it.
_BATCH = 2048


@dataclass(frozen=True)
class Sample:
    problem: Problem
    program: Program


def read_samples(
    path: Path, problems: Index[Problem | None], language: Callable[[str | None], str]
) -> Iterator[Sample]:
    """Yield a file's samples. `language` turns a record's "language" field, which may be absent, into a known name.

    The samples of a problem that is None are passed over.
    """
    for record in read_records(path):
        yield from samples_in(record, problems, language)


def samples_in(record: Record, problems: Index[Problem | None], language: Callable[[str | None], str]) -> list[Sample]:
    is_livecodebench = "code_list" in record.fields
    identifier = record.name("question_id" if is_livecodebench else "task_id")
    try:
        problem = problems.find(identifier)
        name = language(record.fields.get("language") and str(record.fields["language"]))
    except InputError as error:
        raise record.error(str(error)) from None
    if problem is None:
        return []
    if is_livecodebench:
        return [Sample(problem, Program(source, name)) for source in record.texts("code_list")]
    return [Sample(problem, Program(_source(record, problem), name))]


def _source(record: Record, problem: Problem) -> str:
    if record.fields.get("solution") is not None:
        return record.need("solution", str).removeprefix("\ufeff")
    if record.fields.get("completion") is None:
        raise record.error('no "solution" or "completion"; is this a samples file?')
    completion = record.need("completion", str)
    if not isinstance(problem, FunctionProblem) or _restates_the_function(completion, problem):
        return completion
    return problem.prompt + completion


def _restates_the_function(completion: str, problem: FunctionProblem) -> bool:
    """Tell whether a completion is a whole program. The prompt still runs first, as the problem's prelude."""
    if not problem.prelude.startswith(problem.prompt.rstrip()) or f"def {problem.entry_point}" not in completion:
        return False
    tree = try_parse(completion)
    return tree is not None and problem.entry_point in definitions(tree)


def verdict_or_error(judge: Judge, problem: Problem, program: Program, seed: int = 0) -> Verdict | JudgeError:
    try:
        return judge.judge(problem, program, seed)
    except JudgeError as error:
        return error


def judge_in_order(
    judge: Judge, samples: Iterable[Sample], workers: int
) -> Iterator[tuple[Sample, Verdict | JudgeError]]:
    def one(sample: Sample) -> tuple[Sample, Verdict | JudgeError]:
        return sample, verdict_or_error(judge, sample.problem, sample.program)

    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[tuple[Sample, Verdict | JudgeError]]] = deque()
    unread = iter(samples)
    try:
        while batch := list(itertools.islice(unread, _BATCH)):
            futures = {index: pool.submit(one, batch[index]) for index in _slowest_first(batch)}
            pending.extend(futures[index] for index in range(len(batch)))
            while pending and (len(pending) > _BATCH or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _slowest_first(batch: list[Sample]) -> list[int]:
    """Order a batch's indices so that no slow sample starts last. Those that take under a second keep their order."""
    problems = {sample.problem.id: sample.problem for sample in batch}
    whole_seconds = {name: int(seconds_on_tables(problem)) for name, problem in problems.items()}
    return sorted(range(len(batch)), key=lambda index: -whole_seconds[batch[index].problem.id])


def pass_at_k(counts: Iterable[tuple[int, int]], k: int) -> float | None:
    """Estimate pass@k without bias from each problem's (samples, accepted), or return None if one has fewer than k."""
    counts = list(counts)
    if not counts or any(samples < k for samples, _ in counts):
        return None
    return math.fsum(1 - math.comb(n - accepted, k) / math.comb(n, k) for n, accepted in counts) / len(counts)
