import json
import os
import resource
import signal
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest
import sqlite_utils
from scripted import (
    RIGHT,
    UPSOLVE,
    diagnosis,
    doubling,
    prompt_of,
    repairing,
    run_upsolve_cold,
    write_records,
)

from upsolve import api
from upsolve.db import connection
from upsolve.db.connection import APPLICATION_ID, Database
from upsolve.db.migrations import m001_trace
from upsolve.runs.sets import load
from upsolve.trace.problem_store import load_problem, store_problem

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_without_paying_for_a_recorded_call_again(models, stop):
    reached, released = threading.Event(), threading.Event()

    def critic(body):
        if "Problem 1" in prompt_of(body) and not reached.is_set():
            reached.set()
            released.wait(120)
        return diagnosis()

    models.add("gen", repairing)
    models.add("critic", critic)
    arguments = [
        "solve",
        write_records(map(doubling, range(3))),
        "--generator",
        "gen",
        "--critic",
        "critic",
        "--workers",
        "1",
    ]
    with subprocess.Popen([*UPSOLVE, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(120)
        with pytest.raises(api.UpsolveError, match="another process"):
            api.resume()
        process.send_signal(stop)
        said = process.communicate(timeout=30)[1]
    released.set()
    assert "Traceback" not in said
    assert stop == signal.SIGKILL or (process.returncode, "upsolve resume" in said) == (1, True)
    assert api.replay().differences == 0

    os.remove("problems.jsonl")
    summary = api.resume()
    assert (summary.solved, summary.calls, summary.possibly_billed_calls, len(models.requests)) == (3, 9, 1, 10)
    assert (api.resume().calls, len(models.requests)) == (9, 10)


@pytest.fixture
def recorded(models):
    models.add("gen", repairing)
    api.solve(write_records([doubling()]), generator="gen", critics=["evidence"])
    return sqlite3.connect("upsolve.db", isolation_level=None)


def test_replay_needs_only_the_trace_and_changes_nothing(recorded, models):
    os.remove("problems.jsonl")
    os.remove("upsolve.toml")
    before = list(recorded.iterdump())
    result = api.replay()
    assert (result.attempts, result.differences, len(models.requests)) == (2, 0, 2)
    assert list(recorded.iterdump()) == before


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ("update problems set body = replace(body, '== 100', '== 101')", "verdict"),
        ("update calls set reply = replace(reply, '2 * x', 'x * 2')", "code"),
        ("update diagnoses set hypothesis = 'another'", "prompt"),
        ("delete from calls where round = 1", "attempts"),
    ],
)
def test_replay_reports_what_differs(recorded, change, what):
    recorded.execute(change)
    assert [(difference.round, difference.what) for difference in api.replay().details] == [(1, what)]


def test_a_locked_trace_is_named_and_still_readable(recorded, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.1)
    recorded.execute("begin immediate")
    with pytest.raises(api.UpsolveError, match=r"upsolve\.db: locked by another program"):
        api.solve("problems.jsonl", generator="gen")
    assert api.show()["solved"] == 1


def test_a_trace_from_a_newer_version_is_refused(recorded):
    recorded.execute("insert into _sqlite_migrations (migration_set, name, applied_at) values ('upsolve', 'm999', '')")
    with pytest.raises(api.InputError, match="newer Upsolve"):
        api.show()


@pytest.mark.parametrize("foreign", ["sqlite", "text"])
def test_a_foreign_file_is_left_exactly_as_it_was(models, foreign):
    models.add("gen", repairing)
    if foreign == "sqlite":
        sqlite3.connect("theirs.db").executescript("create table runs (laps)")
    else:
        Path("theirs.db").write_text("my notes\n" * 50)
    before = Path("theirs.db").read_bytes()
    with pytest.raises(api.InputError, match=r"theirs\.db: not a.*left alone"):
        api.solve(write_records([doubling()]), generator="gen", db="theirs.db")
    assert (Path("theirs.db").read_bytes(), models.requests) == (before, [])


def test_a_full_disk_gives_one_message_and_loses_nothing(models):
    models.add("gen", lambda body: repairing(body) + "padding " * 4000)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    problems = write_records(map(doubling, range(12)))
    result = run_upsolve_cold(
        "solve", problems, "--generator", "gen", "--critic", "evidence", "--workers", 1, preexec_fn=little_room
    )
    assert (result.returncode, result.stderr.count("error:"), "disk is full" in result.stderr) == (1, 1, True)
    assert 0 < api.show()["solved"] < 12
    assert (api.resume().solved, len(models.requests) <= 25) == (12, True)


def test_problems_come_back_from_the_trace_as_they_went_in(corpora):
    problems = [
        *load(api.ProblemSet("mbpp+", limit=2)),
        *load(corpora / "companion"),
        *load(api.ProblemSet("humaneval", limit=2)),
    ]
    with Database("t.db", create=True) as db:
        assert [load_problem(db, store_problem(db, problem)) for problem in problems] == problems
        assert db.rows("pragma journal_mode") == [("wal",)]


def test_half_a_surrogate_pair_in_a_problem_or_a_result_is_stored(models):
    models.add("gen", ["```python\ndef double(x):\n    raise ValueError('\\ud83d')\n```", RIGHT])
    name = write_records([doubling(task_id="caf\u00e9\ud83d")])
    assert api.solve(name, generator="gen").solved == 1
    assert "ValueError" in json.dumps(api.show(problem="caf\u00e9?"))


def test_a_trace_of_the_first_format_is_migrated_whole(recorded):
    first_only = sqlite_utils.Migrations("upsolve")
    first_only()(m001_trace)
    old = sqlite_utils.Database("old.db")
    first_only.apply(old)
    old.executescript(f"pragma application_id = {APPLICATION_ID}; attach 'upsolve.db' as new")
    for table in set(old.table_names()) - {"_sqlite_migrations"}:
        old.executescript(f"insert into {table} select {', '.join(old[table].columns_dict)} from new.{table}")
    old.close()
    assert (api.report(db="old.db"), api.queue_list(db="old.db")) == (api.report(), [])
    for sql in ("select * from outcomes", "select rowid from diagnosis_text('the')"):
        assert sqlite3.connect("old.db").execute(sql).fetchall() == recorded.execute(sql).fetchall() != []


def test_a_trace_in_a_read_only_folder_is_reported_and_replayed(models, tmp_path):
    models.add("gen", repairing)
    (tmp_path / "archive").mkdir()
    api.solve(write_records([doubling()]), generator="gen", db="archive/upsolve.db")

    def read_only(*command):
        """A mount, since root may write to any folder."""
        mounts = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path / "archive", tmp_path / "archive"]
        arguments = [*mounts, *UPSOLVE, *command, "--db", "archive/upsolve.db", "--json"]
        return subprocess.run(arguments, capture_output=True, text=True)

    assert json.loads(read_only("report").stdout)["solved"] == 1
    assert json.loads(read_only("replay").stdout)["differences"] == 0
    refused = read_only("solve", "problems.jsonl", "--generator", "gen")
    assert (refused.returncode, "cannot be written" in refused.stderr) == (1, True)
