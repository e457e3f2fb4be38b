import gzip
import json
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest
from scripted import (
    RIGHT,
    WRONG,
    Refusal,
    code,
    diagnosis,
    doubling,
    prompt_of,
    repairing,
    run_upsolve,
    write_records,
)

from upsolve import api

pytestmark = pytest.mark.slow

WITH_UV = Path(__file__).parents[2] / "scripts" / "with-uv"


def rows(sql, db="upsolve.db"):
    return sqlite3.connect(db).execute(sql).fetchall()


def copy(source, target):
    sqlite3.connect(source).backup(sqlite3.connect(target))


def test_a_fork_keeps_the_past_and_asks_only_the_new_critic(models):
    models.add(
        "gen",
        lambda body: RIGHT if "Wise" in prompt_of(body) else code(f"x + {len(body['messages']) + 10}"),
        input_price=1,
        output_price=1,
    )
    models.add("fool", lambda body: diagnosis("Foolish."))
    models.add("sage", lambda body: diagnosis("Wise."))
    api.solve(write_records(map(doubling, range(2))), generator="gen", critics=["fool"], rounds=2)
    models.requests.clear()
    forked = json.loads(run_upsolve("replay", "--from-round", 1, "--critic", "sage", "--id", 1, "--json").stdout)
    assert (forked["recorded"][0]["verdicts"], forked["results"][0]["verdicts"], forked["differences"]) == (
        ["WA"] * 3,
        ["WA", "WA", "AC"],
        1,
    )
    assert [body["model"] for body in models.requests] == ["sage", "gen"]
    assert models.prompts("gen")[0].count("Foolish.") == 1
    assert [api.replay(run).differences for run in (1, 2)] == [0, 0]
    assert rows("select critic, count(*) from diagnosis_details where not repeated group by 1") == [
        ("fool", 4),
        ("sage", 1),
    ]


def test_a_fork_with_another_generator_keeps_the_advice(models):
    models.add("gen", lambda body: WRONG)
    models.add("other", [RIGHT])
    models.add("sage", [diagnosis("Wise.")])
    api.solve(write_records([doubling()]), generator="gen", critics=["sage"], rounds=1)
    assert api.fork(from_round=0, generator="other").results[0].verdicts == ["WA", "AC"]
    assert "Wise." in models.prompts("other")[0] and api.replay().differences == 0
    with pytest.raises(api.InputError, match="no failed attempt in round 1"):
        api.fork(from_round=1)


def test_human_eval_and_evalplus_accept_the_samples_and_agree(models, corpora):
    """10 and 38 need the prompt's helpers, 0 its imports; the program for 2 is wrong."""
    numbers, programs = (0, 2, 10, 38), {}
    for name, file in (("base.jsonl", "HumanEval.jsonl.gz"), ("plus.jsonl", "HumanEvalPlus.jsonl.gz")):
        records = [json.loads(line) for line in gzip.open(corpora / file)]
        write_records([records[number] for number in numbers], name)
    for record in (records[number] for number in numbers):
        head = record["prompt"][record["prompt"].index(f"def {record['entry_point']}") :]
        body = "    return 0" if record["task_id"].endswith("/2") else record["canonical_solution"]
        programs[record["entry_point"]] = f"```python\nfrom __future__ import annotations\n{head}{body}\n```"
    models.add(
        "gen", lambda body: next(text for name, text in programs.items() if f"defines `{name}`" in prompt_of(body))
    )
    assert api.solve("base.jsonl", generator="gen", rounds=0).solved == 3
    assert run_upsolve("export", "--format", "samples", "--out", "samples.jsonl").returncode == 0
    script = """if True:
        from evalplus.evaluate import evaluate
        from human_eval.evaluation import evaluate_functional_correctness
        evaluate_functional_correctness("samples.jsonl", [1], 1, problem_file="base.jsonl")
        evaluate("humaneval", "samples.jsonl", parallel=1, min_time_limit=4)
    """
    peers = [
        WITH_UV,
        "run",
        "--isolated",
        "--no-project",
        "--no-config",  # ours would compile all their dependencies to bytecode
        "--with",
        "human-eval==1.0.3",
        "--with",
        "evalplus==0.3.1",
        "python",
        "-c",
    ]
    setup = f"import os; os.environ.update(XDG_CACHE_HOME={os.getcwd()!r}, HUMANEVAL_OVERRIDE_PATH='plus.jsonl')\n"
    done = subprocess.run([*peers, setup + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    expected = [True, False, True, True]
    assert [json.loads(line)["passed"] for line in Path("samples.jsonl_results.jsonl").open()] == expected
    judged = json.loads(Path("samples_eval_results.json").read_text())["eval"]
    assert [judged[f"HumanEval/{number}"][0]["plus_status"] == "pass" for number in numbers] == expected
    assert api.judge("plus.jsonl", samples="samples.jsonl").accepted == 3


def test_solutions_repairs_and_first_attempts_are_exported(models):
    sly = code("2 * x if x < 7 else x")
    models.add("gen", [sly, RIGHT, RIGHT, WRONG, WRONG, Refusal(500, "down")])
    models.add("sage", lambda body: diagnosis("Large ones."))
    records = [doubling(number, task_id=name) for number, name in enumerate(("../a", "..:A", "never", "lost"))]
    api.solve(write_records(records), generator="gen", critics=["sage"], rounds=1, workers=1, reasks=0)
    assert api.export(format="solutions", out="out").left_out == 1
    assert sorted(path.name for path in Path("out").iterdir()) == ["_A~2.py", "_a.py"]
    api.export(format="repairs", out="repairs.jsonl")
    (repair,) = map(json.loads, Path("repairs.jsonl").open())
    assert (repair["diagnoses"][0]["hypothesis"], repair["diff"].splitlines()[-1]) == (
        "Large ones.",
        "+    return 2 * x",
    )
    assert repair["messages"][-1]["content"].startswith("Large ones.") and "double(50)" not in json.dumps(repair)
    api.export(out="first.jsonl", attempt="first")
    assert api.judge("problems.jsonl", samples="first.jsonl").verdicts == {"WA": 2, "AC": 1}
    for arguments in ({"format": "solutions", "out": "out"}, {"out": "upsolve.db"}):
        with pytest.raises(api.InputError):
            api.export(**arguments)


def test_merging_adds_each_run_once_and_keeps_its_report(models):
    models.add("gen", repairing)
    models.add("sage", lambda body: diagnosis())
    api.solve(write_records(map(doubling, range(3))), generator="gen", critics=["evidence"], db="a.db")
    Path("e.toml").write_text(
        "problems = 'problems.jsonl'\ngenerators = ['gen']\ncritics = ['sage']\nmemory = ['stateful', 'stateless']"
    )
    study = api.experiment("e.toml", db="b.db")["study"]
    assert json.loads(run_upsolve("merge", "a.db", "b.db", "a.db", "--json").stdout) == {
        "runs": 3,
        "attempts": 18,
        "calls": 24,
        "conflicts": [],
    }
    assert api.merge(["b.db", "upsolve.db"]).runs == 0
    merged = api.report(3)["study"]
    assert merged["critics"] == study["critics"] and [cell["solve_rate"] for cell in merged["cells"]] == [1, 1]
    assert [api.replay(run).differences for run in (1, 3)] == [0, 0]
    assert rows("select run_id, solved, attempts, tokens, cost from run_totals") == [
        (1, 3, 6, 720, None),
        (2, 3, 6, 1080, None),
        (3, 3, 6, 1080, None),
    ]
    assert rows(
        "select count(*) from calls c join calls o on o.id = c.shared_from and o.request_hash = c.request_hash"
    ) == [(9,)]


def test_a_later_copy_completes_a_run_and_one_that_went_another_way_is_named(models):
    models.add("gen", [WRONG, Refusal(500, "down"), RIGHT, code("x * 2")])
    api.solve(write_records([doubling()]), generator="gen")
    for name in ("b.db", "c.db"):
        copy("upsolve.db", name)
        api.resume(db=name)
    merged = api.merge(["b.db", "c.db"])
    assert (merged.runs, merged.attempts, merged.conflicts) == (0, 1, ["c.db: run 1, solve 1"])
    assert api.show() == api.show(db="b.db") and api.show()["solved"] == 1
