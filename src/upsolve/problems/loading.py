"""From a set's name, a file or a folder to problems, by recognising the format."""

import importlib
import logging
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from upsolve.errors import InputError
from upsolve.problems.datasets import DATASETS, dataset_file
from upsolve.problems.package import Package, entries
from upsolve.problems.problem import Problem, StdinProblem
from upsolve.problems.records import Record, read_records

# A field that gives a format away, and the module whose read_<module> takes it. The first match wins.
_RECORD_FORMATS = {
    "base_input": "evalplus",
    "test_list": "mbpp",
    "question_content": "livecodebench",
    "input_output": "apps",
    "public_tests": "codecontests",
    "timeLimit": "companion",
    "entry_point": "humaneval",
    "test": "humaneval",
    "canonical_solution": "humaneval",
}
_RECORD_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz")
_ARCHIVE_SUFFIXES = (".zip", ".kpp")
_TEST_FOLDERS = frozenset({"data", "tests", "test", "sample", "samples", "secret", "examples", "hidden"})
_DEEPEST_PROBLEM = 4

log = logging.getLogger(__name__)


def read_problems(source: str | Path, data_folder: Path | None = None) -> Iterator[Problem]:
    seen: Counter[str] = Counter()
    for problem in _read(source, data_folder):
        _check(problem, source)
        if not problem.tests:
            log.warning("%s: problem %s has no tests and is left out", source, problem.id)
            continue
        seen[problem.id] += 1
        if seen[problem.id] > 1:
            renamed = f"{problem.id}~{seen[problem.id]}"
            log.warning("%s: another file also holds a problem %s; this one is %s", source, problem.id, renamed)
            problem = replace(problem, id=renamed)
        yield problem
    if not seen:
        raise InputError(f"{source}: holds no problem with tests")


def _read(source: str | Path, data_folder: Path | None) -> Iterator[Problem]:
    if isinstance(source, str) and (dataset := DATASETS.get(source.lower())):
        numbers = dataset.task_numbers
        for record in read_records(dataset_file(dataset, data_folder)):
            if numbers is None or record.need("task_id", int) in numbers:
                yield _from_record(record)
        return
    path = Path(source).expanduser()
    if not os.path.exists(path):
        raise InputError(f"{source}: no such file or folder, and not one of the sets {', '.join(DATASETS)}")
    try:
        yield from _from_path(path, Path(os.path.abspath(path)).name, depth=0)
    except PermissionError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def _from_record(record: Record) -> Problem:
    for field, name in _RECORD_FORMATS.items():
        if field in record.fields:
            reader = getattr(importlib.import_module(f"upsolve.problems.{name}"), f"read_{name}")
            problem: Problem = reader(record)
            return problem
    raise record.error(
        "not a HumanEval, MBPP, EvalPlus, APPS, CodeContests, LiveCodeBench or Competitive Companion record; "
        f"its fields are {', '.join(list(record.fields)[:8]) or 'none'}"
    )


def _from_path(path: Path, name: str, depth: int) -> Iterator[Problem]:
    if path.is_dir():
        yield from _from_folder(Package(path, name), depth)
    elif path.suffix.lower() in _ARCHIVE_SUFFIXES:
        from upsolve.problems.archives import unpack

        folder = unpack(path)
        try:
            yield from _from_folder(Package(folder, path.stem), depth, in_archive=True)
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(path))) from None
    else:
        yield from _from_records(path)


def _from_records(path: Path) -> Iterator[Problem]:
    seen: dict[str, int] = {}
    for record in read_records(path):
        problem = _from_record(record)
        if problem.id not in seen:
            seen[problem.id] = hash(problem)
            yield problem
        elif seen[problem.id] == hash(problem):
            log.warning("%s: repeats problem %s, which counts once", record.place, problem.id)
        else:
            raise record.error(f"an earlier, different record has the id {problem.id} too")


def _from_folder(package: Package, depth: int, in_archive: bool = False) -> Iterator[Problem]:
    children = entries(package.root)
    if descriptor := package.find("problem.xml"):
        from upsolve.problems.polygon import read_polygon

        yield read_polygon(package, descriptor)
    elif package.find("problem.yaml", "problem.yml", "data/secret"):
        from upsolve.problems.kattis import read_kattis

        yield read_kattis(package)
    elif any(c.suffix.lower() == ".in" or (c.is_dir() and c.name.lower() in _TEST_FOLDERS) for c in children):
        from upsolve.problems.folder import read_folder

        yield read_folder(package)
    elif depth < _DEEPEST_PROBLEM:
        # An archive within an archive is not opened: the size limit would not hold.
        suffixes = _RECORD_SUFFIXES + (() if in_archive else _ARCHIVE_SUFFIXES)
        for child in children:
            if child.is_dir():
                yield from _from_folder(Package(child, child.name), depth + 1, in_archive)
            elif child.suffix.lower() in suffixes:
                yield from _from_path(child, child.name, depth + 1)


def _check(problem: Problem, source: str | Path) -> None:
    if isinstance(problem, StdinProblem):
        for name in filter(None, (problem.input_file, problem.output_file)):
            if Path(name).name != name or name == ".." or "\0" in name:
                raise InputError(f"{source}: problem {problem.id}: {name!r} is not a plain file name")
