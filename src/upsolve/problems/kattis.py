"""ICPC/Kattis problem packages, in the legacy and the 2023-07 layouts."""

import functools
import re
from pathlib import Path
from typing import Any

import yaml

from upsolve.errors import InputError
from upsolve.problems.contest_records import positive_number
from upsolve.problems.package import Package, entries
from upsolve.problems.problem import JuryProgram, Limits, StdinProblem, StdinTest
from upsolve.problems.records import Record
from upsolve.problems.statements import dropped_figures
from upsolve.text import read_text

_DEFAULT_MEMORY_MB = 2048
_DEFAULT_OUTPUT_MB = 8


def read_kattis(package: Package) -> StdinProblem:
    settings = _settings(package.find("problem.yaml", "problem.yml"))
    kinds = {word.lower() for word in (*_words(settings, "type"), *_words(settings, "validation"))}
    if unsupported := kinds & {"multi-pass", "submit-answer"}:
        raise settings.error(f"{unsupported.pop()} problems are not supported")
    interactive = "interactive" in kinds
    validator = _validator(package)
    if "custom" not in kinds and not interactive and not package.find("output_validator"):
        validator = None  # a legacy package uses its validators only if it says so
    statement = _statement(package)
    limits = settings.child(settings.get("limits", {}), "limits")
    seconds = positive_number(limits, "time_limit") or _time_limit_file(package)
    notes = dropped_figures(statement)
    if seconds is None:
        notes += (f"the package states no time limit, so it is {Limits.seconds:g} s",)
    if kinds & {"scoring", "score"}:
        notes += ("scores are not computed: AC means that every test passed",)
    title = settings.fields.get("name")
    if isinstance(title, dict):
        title = title.get("en") or next(iter(title.values()), None)
    return StdinProblem(
        id=package.name,
        title=title if isinstance(title, str) else "",
        statement=statement,
        limits=Limits(
            seconds or Limits.seconds,
            round(positive_number(limits, "memory") or _DEFAULT_MEMORY_MB),
            round(positive_number(limits, "output") or _DEFAULT_OUTPUT_MB),
        ),
        reference=package.program(entries(package.find("submissions/accepted"))),
        tags=_words(settings, "keywords"),
        notes=notes,
        tests=_tests(package, interactive),
        checker="tokens" if interactive else validator or ("missing" if "custom" in kinds else "tokens"),
        checker_flags=("case_insensitive",) * (not validator and not interactive and "custom" not in kinds)
        + _words(settings, "validator_flags"),
        interactive=interactive,
        interactor=validator if interactive else None,
    )


def _settings(path: Path | None) -> Record:
    try:
        fields: Any = yaml.safe_load(read_text(path, most_mb=1)) if path else None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path} line {line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not readable as YAML: {error}") from None
    if not isinstance(fields or {}, dict):
        raise InputError(f"{path}: expected settings of the form `name: value`")
    return Record(fields or {}, str(path))


def _words(settings: Record, key: str) -> tuple[str, ...]:
    value = settings.fields.get(key) or []
    if isinstance(value, dict):  # output_validator_flags: {name: ..., flags: ...}
        value = value.get("flags") or []
    words = value.split() if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str | int | float) for word in words):
        raise settings.error(f'"{key}" should be words or a list of words')
    return tuple(map(str, words))


def _time_limit_file(package: Package) -> float | None:
    for name, pattern in (
        (".timelimit", r"\A\s*(\d+\.?\d*)"),
        ("domjudge-problem.ini", r"(?im)^\s*timelimit\s*=\s*['\"]?(\d+\.?\d*)"),
    ):
        if (path := package.find(name)) and (found := re.search(pattern, read_text(path))):
            return float(found[1])
    return None


def _statement(package: Package) -> str:
    folder = package.find("statement", "problem_statement")
    stems = [f"{folder.name}/{stem}" for stem in ("problem.en", "problem")] if folder else []
    stems += [f"{path.parent.name}/{path.stem}" for path in entries(folder) if path.stem.startswith("problem.")]
    text = package.statement(*stems, "problem")
    for path in entries(package.find("data/sample")):
        if text and path.suffix.lower() == ".interaction":
            transcript = read_text(package.checked(path)).strip()
            text += f"\n\nSample interaction (> is your program, < is the judge):\n{transcript}"
    return text


def _validator(package: Package) -> JuryProgram | None:
    folder = package.find("output_validator", "output_validators")
    if sum(path.is_dir() for path in entries(folder)) > 1:
        raise InputError(f"{folder}: holds several validators; keep one")
    files = package.sources(package.files(folder))
    return JuryProgram("kattis", files) if files else None


def _tests(package: Package, interactive: bool) -> tuple[StdinTest, ...]:
    @functools.cache
    def group_flags(folder: Path) -> tuple[str, ...]:
        if folder == package.root:
            return ()
        inside = folder.relative_to(package.root)
        return _flags(package.find(f"{inside}/test_group.yaml", f"{inside}/testdata.yaml"), group_flags(folder.parent))

    return tuple(
        StdinTest(
            name=given.relative_to(package.root).with_suffix("").as_posix().partition("/")[2],
            input=package.data(given),
            answer=package.data(answer),
            visible=group == "sample",
            checker_flags=_flags(given.with_suffix(".yaml"), group_flags(given.parent)),
        )
        for group in ("sample", "secret")
        for given, answer in package.test_pairs(package.find(f"data/{group}"), answer_optional=interactive)
    )


def _flags(path: Path | None, inherited: tuple[str, ...]) -> tuple[str, ...]:
    settings = _settings(path if path and path.exists() else None)
    keys = [key for key in ("output_validator_args", "output_validator_flags") if key in settings.fields]
    return _words(settings, keys[0]) if keys else inherited
