"""Measures what the evidence critic's two confidences rest on, and writes it into the package.

"cause": a logistic regression of whether it names the line of a planted bug, on how well its lines are supported. The
bugs are of the known kinds alone, in MBPP's validation and training splits (511-974), which `mbpp`, `mbpp-full` and
HumanEval do not contain.
"fixed": how often the generator's next attempt passed after following a rule, on the sanitized problems of MBPP's
training split. They are solved into the given trace, unless it exists. The rates are kept by fold, so that no problem
gets a rate that its own outcomes went into.

    uv run benchmarks/evidence_rates.py            # "cause"
    uv run benchmarks/evidence_rates.py TRACE.db   # "fixed"
"""

import json
import sys
from pathlib import Path

from harness import DATA
from sklearn.linear_model import LogisticRegression

from upsolve import api
from upsolve.calibration.recalibration import calibrate
from upsolve.critic.diagnosis import Case
from upsolve.critic.evidence.critic import SHIPPED_RATES, Support, read_failure
from upsolve.db.connection import Database
from upsolve.judge.disclosure import brief_of, disclose
from upsolve.judge.local.judge import LocalJudge
from upsolve.models.prompts.history import Turn
from upsolve.models.prompts.sets import prompt_set_named
from upsolve.models.prompts.versions import versions_of
from upsolve.models.roles import Role
from upsolve.problems.problem import Program
from upsolve.runs.sets import load
from upsolve.runs.studies.bugs.known import KNOWN
from upsolve.runs.studies.bugs.planting import plant
from upsolve.trace.outcomes import outcomes_for
from upsolve.trace.runs import find_run


def solve_training_split(trace: str) -> None:
    file = DATA / "sanitized-mbpp.json"
    ids = tuple(problem.id for problem in load(file) if int(problem.id.partition("/")[2]) > 600)
    api.solve(api.ProblemSet(file, ids=ids), critics=["evidence"], db=trace)


def fix_rates(trace: str) -> dict:
    if not Path(trace).exists():
        solve_training_split(trace)
    with Database(trace) as db:
        runs = (find_run(db, key) for (key,) in db.rows("select id from runs order by id"))
        run = next(run for run in runs if "evidence" in run.settings.function_critics)
        prompts = versions_of(prompt_set_named(run.settings.prompt_set), Role)
        outcomes = [o for o in outcomes_for(db, run.settings, prompts) if o.critic == "evidence"]
    print(f"fixed: {sum(outcome.fixed for outcome in outcomes)} of {len(outcomes)}")
    fixed = [
        {rule: list(map(round, fit.rule_fixes[rule])) for rule in sorted(fit.rule_fixes)}
        for fit in calibrate(outcomes).folds
    ]
    return {"generator": run.settings.generator.label, "fixed": fixed}


def cause_weights() -> dict:
    training = [problem for problem in load(DATA / "mbpp.jsonl") if int(problem.id.partition("/")[2]) > 510]
    supports = []
    hits = []
    with LocalJudge() as judge:
        for problem, bug in plant(training, KNOWN, 5000, 0, judge, "judge"):
            turn = Turn(bug.code, disclose(judge.judge(problem, Program(bug.code)), "judge"))
            reading = read_failure(Case(brief_of(problem, "python"), (turn,), 0), None)
            if reading.support:
                supports.append(reading.support)
                hits.append(bug.line in reading.lines)
    model = LogisticRegression().fit(supports, hits)
    weights = {"intercept": model.intercept_[0], **dict(zip(Support._fields, model.coef_[0], strict=True))}
    weights = {name: round(float(weight), 3) for name, weight in weights.items()}
    print(f"cause: {sum(hits)} of {len(hits)} lines found; {weights}")
    return weights


rates = json.loads(SHIPPED_RATES.read_text())
if len(sys.argv) > 1:
    rates |= fix_rates(sys.argv[1])
else:
    rates["cause"] = cause_weights()
SHIPPED_RATES.write_text(json.dumps(rates).replace("}, {", "},\n  {").replace(', "cause"', ',\n "cause"') + "\n")
