"""APPS, as records or as folders, and TACO's records, which extend them. Neither marks its samples."""

import contextlib
import re
from dataclasses import replace
from typing import Any

from upsolve.problems.formats.contest_records import call_table, starter_problem, stdin_tests
from upsolve.problems.formats.folder import holds_tests
from upsolve.problems.formats.kinds import PackageFormat, RecordFormat
from upsolve.problems.package import Package
from upsolve.problems.problem import Limits, Problem, Program, StdinProblem
from upsolve.problems.records import Record
from upsolve.problems.statements import dropped_figures
from upsolve.problems.syntax import literal
from upsolve.text import read_source

LIMITS = Limits(seconds=4.0, memory_mb=1024)
_MOST_SAMPLES = 10
_LARGEST_FILE_MB = 512
# What APPS's judge has imported before any program runs. numpy takes long to load, so it waits for its first use.
_PRELUDE = """\
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from sys import stdin, stdout
from typing import List, Tuple
import collections, fractions, heapq, itertools, math, random, sys, time
np = type("numpy", (), {"__getattr__": lambda self, name: getattr(__import__("numpy"), name)})()
"""
# Its call-based problems are mostly LeetCode's, whose judge has imported more.
_CALL_PRELUDE = f"""\
from typing import *
from collections import *
from functools import *
from itertools import *
from bisect import *
from math import comb, inf, isqrt, lcm
import bisect, functools, operator, re, string
{_PRELUDE}"""


def read_apps_folder(package: Package) -> Problem:
    def text_of(name: str) -> str | None:
        path = package.find(name)
        if path:
            return read_source(path, _LARGEST_FILE_MB)
        return None

    place = str(package.root)
    metadata = Record({"metadata.json": text_of("metadata.json")}, place).nested("metadata.json", dict[str, Any]())
    fields = {
        "id": re.sub(r"^0+(?=\d+$)", "", package.name),
        "question": text_of("question.txt"),
        "input_output": text_of("input_output.json"),
        "solutions": text_of("solutions.json"),
        "starter_code": text_of("starter_code.py"),
        "difficulty": metadata.get("difficulty"),
    }
    return read_apps(Record(fields, place))


def read_apps(record: Record) -> Problem:
    identifier = next((record.name(key) for key in ("problem_id", "id") if key in record.fields), record.position)
    text = record.need("question", str)
    tests = record.child(record.nested("input_output", {}), '"input_output"')
    inputs: list[Any] = tests.get("inputs", [])
    outputs: list[Any] = tests.get("outputs", [])
    if len(inputs) != len(outputs):
        raise tests.error(f"{len(inputs)} inputs but {len(outputs)} outputs")
    problem: Problem
    function = tests.get("fn_name", "")
    if function:
        table = call_table(tests, list(map(_with_integer_keys, inputs)), outputs, "json-or-wrapped", visible=False)
        problem = starter_problem(record, identifier, text, function, LIMITS, [table], _CALL_PRELUDE)
    else:
        shown = _trimmed(text)
        cases = [
            (given, answer, index < _MOST_SAMPLES and _is_shown(given, answer, shown))
            for index, (given, answer) in enumerate(zip(map(_joined, inputs), map(_joined, outputs), strict=True))
        ]
        problem = StdinProblem(id=identifier, statement=text, limits=LIMITS, tests=stdin_tests(cases), prelude=_PRELUDE)
    solutions: list[Any] = record.nested("solutions", [])
    difficulty = record.get("difficulty", "")
    return replace(
        problem,
        reference=Program(str(solutions[0])) if solutions else None,
        title=record.get("name", ""),
        tags=tuple(filter(None, (difficulty, *_taco_tags(record)))),
        notes=dropped_figures(text),
        limits=_taco_limits(record),
        released=next(iter(re.findall(r"^\d{4}-\d\d-\d\d", str(record.fields.get("date")))), None),
    )


def _taco_limits(record: Record) -> Limits:
    """Read "2 seconds", or the last of "1 - 2 seconds". A memory limit in bytes is CodeChef's limit on the source."""
    seconds = re.search(r"(\d+\.?\d*) *sec", str(record.fields.get("time_limit")))
    megabytes = re.search(r"(\d+)\.?\d* *(megabyte|MB)", str(record.fields.get("memory_limit")))
    return Limits(
        (seconds and float(seconds[1])) or LIMITS.seconds, (megabytes and int(megabytes[1])) or LIMITS.memory_mb
    )


def _with_integer_keys(arguments: Any) -> Any:
    """JSON has only text as keys. APPS's judge undoes that for a first argument whose keys are all numbers."""
    if isinstance(arguments, list) and arguments and isinstance(arguments[0], dict):
        with contextlib.suppress(ValueError):
            return [{int(key): value for key, value in arguments[0].items()}, *arguments[1:]]
    return arguments


def _taco_tags(record: Record) -> list[str]:
    """Read TACO's tags, which come as the text of a Python list."""
    tags = record.fields.get("tags")
    if isinstance(tags, str):
        with contextlib.suppress(ValueError):
            tags = literal(tags)
    if isinstance(tags, list):
        return [tag for tag in tags if isinstance(tag, str)]
    return []


def _joined(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return str(value)


def _trimmed(text: str) -> str:
    return "\n" + "\n".join(line.strip() for line in text.splitlines() if line.strip()) + "\n"


def _is_shown(given: str, answer: str, statement: str) -> bool:
    _, found, after = statement.partition(_trimmed(given))
    return bool(found) and _trimmed(answer) in f"\n{after}"


def _is_apps_folder(package: Package) -> bool:
    return bool(package.find("question.txt")) and not holds_tests(package)


FOLDER_FORMAT = PackageFormat(_is_apps_folder, read_apps_folder, rank=3, has_checkers=False)
FORMAT = RecordFormat(("input_output",), read_apps, rank=4, has_checkers=False, heavy=("input_output", "solutions"))
