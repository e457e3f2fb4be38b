"""The programs that the LDB project published, and fitting a chance of passing the hidden tests on them."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from harness import DATA, read_lines
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from upsolve.calibration.measures import auroc, forecasts
from upsolve.judge.probes.chance import SHIPPED_WEIGHTS, Signs
from upsolve.problems.problem import Problem
from upsolve.runs.sets import load

MODELS = ("codellama", "gpt-3.5-turbo-0613", "starcoder")
REPAIRS_PER_SOLVE = 2


def problems_to_fit_on() -> dict[str, Problem]:
    """Return the problems of MBPP that are not in MBPP+, on which no figure is reported."""
    reported_on = {problem.id for problem in load(DATA / "MbppPlus.jsonl.gz")}
    return {problem.id: problem for problem in load(DATA / "mbpp.jsonl") if problem.id not in reported_on}


def programs_in(ldb: Path) -> Iterator[tuple[str, str, str]]:
    """Yield a name, a problem's id and a program: each model's first attempt at MBPP, and its first repairs."""
    for model in MODELS:
        for row in read_lines(ldb / f"input_data/mbpp/seed/{model}/seed.jsonl"):
            yield f"{model} {row['task_id']} first", row["task_id"].capitalize(), row["solution"]
        for row in read_lines(ldb / f"results/ldb/mbpp/{model}/results.jsonl"):
            repairs = list(dict.fromkeys(row.get("implementations", [])))[1 : 1 + REPAIRS_PER_SOLVE]
            for number, code in enumerate(repairs):
                yield f"{model} {row['task_id']} repair {number}", row["task_id"].capitalize(), code


def first_attempts_in(ldb: Path, name: str) -> list[dict[str, str]]:
    """Return the models' first attempts at HumanEval+ or MBPP+, as samples."""
    known = {problem.id.lower(): problem.id for problem in load(f"{name}+")}
    rows = [row for model in MODELS for row in read_lines(ldb / f"input_data/{name}/seed/{model}/seed.jsonl")]
    rows = [row for row in rows if row["task_id"].lower() in known]
    return [{"task_id": known[row["task_id"].lower()], "solution": row["solution"]} for row in rows]


def regression(signs: Sequence[Signs], passed: Sequence[bool], weights: Sequence[float], c: float) -> dict[str, float]:
    """`c` is scikit-learn's inverse penalty."""
    columns = DictVectorizer(sparse=False)
    model = LogisticRegression(C=c).fit(columns.fit_transform(signs), passed, weights)
    fitted = {"intercept": model.intercept_[0], **dict(zip(columns.feature_names_, model.coef_[0], strict=True))}
    return {name: round(float(weight), 3) for name, weight in fitted.items()}


def ship(kind: str, weights: dict[str, float]) -> None:
    shipped = json.loads(SHIPPED_WEIGHTS.read_text()) | {kind: weights}
    SHIPPED_WEIGHTS.write_text(json.dumps(shipped, indent=1) + "\n")


def auroc_interval(problems: Sequence[str], chances: Sequence[float], passed: Sequence[bool], draws: int) -> np.ndarray:
    """Resample the problems, since several models fail on one problem alike."""
    distinct, problem = np.unique(problems, return_inverse=True)
    counts = np.random.default_rng(0).multinomial(len(distinct), [1 / len(distinct)] * len(distinct), draws)
    areas = [auroc(forecasts(chances, passed, drawn[problem])) for drawn in counts]
    return np.quantile([area for area in areas if area is not None], [0.025, 0.975])
