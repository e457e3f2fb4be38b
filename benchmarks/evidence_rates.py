"""Measures the hit rates that the evidence critic ships with, and writes them into the package.

Both use MBPP's training split (601-974), which `mbpp`, `mbpp-full` and HumanEval do not contain.
"cause": how often a rule names the line of a planted bug of the known kinds.
"fixed": how often the embedded model's next attempt passes after following a rule. Run it again to resume.

    uv run benchmarks/evidence_rates.py TRACE.db
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import harness

from upsolve import api
from upsolve.critic.diagnosis import Case
from upsolve.critic.evidence import SHIPPED_RATES, EvidenceCritic
from upsolve.db.connection import Database
from upsolve.experiments.bugs.known import KNOWN
from upsolve.experiments.bugs.planting import plant
from upsolve.judge.disclosure import brief_of, disclose
from upsolve.judge.local.judge import LocalJudge
from upsolve.problems.problem import Program
from upsolve.prompts.history import Turn
from upsolve.runs.sets import load
from upsolve.trace.outcomes import outcomes_for
from upsolve.trace.runs import find_run

source, trace = harness.DATA / "sanitized-mbpp.json", Path(sys.argv[1])
training = [problem for problem in load(source) if int(problem.id.partition("/")[2]) > 600]
hits = {"fixed": defaultdict(list), "cause": defaultdict(list)}

if trace.exists():
    api.resume(db=trace)
else:
    api.solve(api.ProblemSet(source, ids=tuple(problem.id for problem in training[:40])), rounds=2, db=trace)
with Database(trace) as db:
    run = find_run(db, None)
    for outcome in outcomes_for(db, run.settings.generator.label, run.settings.feedback, run.prompt_version):
        hits["fixed"][outcome.rule].append(outcome.fixed)

with LocalJudge() as judge:
    for problem, bug in plant(training, KNOWN, 1000, 0, judge, "judge"):
        turn = Turn(bug.code, disclose(judge.judge(problem, Program(bug.code)), "judge"))
        diagnosis = EvidenceCritic().diagnose(Case(brief_of(problem, "python"), (turn,), 0))
        hits["cause"][diagnosis.rule].append(bug.line in diagnosis.suspect_lines)

rates = {kind: {rule: [sum(seen), len(seen)] for rule, seen in sorted(rules.items())} for kind, rules in hits.items()}
SHIPPED_RATES.write_text(
    json.dumps({"generator": run.settings.generator.label, **rates}).replace("], ", "],\n  ").replace("}, ", "},\n ")
    + "\n"
)
for kind, rules in rates.items():
    print(f"{kind}: {sum(tally[0] for tally in rules.values())} of {sum(tally[1] for tally in rules.values())}")
