"""The named contest sets, from a stand-in for the hub, and drawing a sample."""

import hashlib
import io
import json
import logging
import shutil
import sqlite3
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub.constants
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import write_files, write_records

from upsolve import api
from upsolve.options import Selection
from upsolve.problems import icpc
from upsolve.problems.contest_sets import ICPC
from upsolve.problems.problem import Limits, StdinProblem
from upsolve.problems.selection import select

FIRST, SECOND = "a" * 40, "b" * 40
ANY_DIVISOR = """import sys
n, _, got = (open(path).read() for path in sys.argv[1:])
print(100 * (1 < int(got) < int(n) and int(n) % int(got) == 0))
"""


class Hub:
    def __init__(self):
        self.files, self.fetched, self.revision, self.status = {}, [], FIRST, 200

    def answer(self, path):
        if self.status != 200:
            return self.status, b""
        if path.startswith("/api/datasets/"):
            siblings = [{"rfilename": name, "size": len(data)} for name, data in self.files.items()]
            return 200, json.dumps({"id": "a/b", "sha": self.revision, "siblings": siblings}).encode()
        return 200, self.files[path.split("/", 6)[-1]]


@pytest.fixture
def hub(tmp_path, monkeypatch, caplog):
    state = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            status, content = state.answer(self.path)
            self.send_response(status)
            self.send_header("Content-Length", len(content))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", state.revision)
            self.end_headers()
            return content

        def do_GET(self):
            state.fetched.append(self.path)
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", root)
        monkeypatch.setattr(
            huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", root + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        # Or the client's first call in a process makes one more request.
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(icpc, "ARCHIVES", f"{root}/a/b")
        monkeypatch.setenv("UPSOLVE_CACHE", str(tmp_path / "cache"))
        caplog.set_level(logging.INFO, "upsolve")
        yield state
        server.shutdown()


def parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file, row_group_size=7)
    return file.getvalue()


def codeforces(number, **changes):
    return {
        "id": f"{number}/A",
        "contest_id": str(number),
        "contest_start": 1733207100,
        "time_limit": 1.0,
        "memory_limit": 512.0,
        "title": "Twice",
        "description": "Print $$$2n$$$.",
        "input_format": "One integer.",
        "interaction_format": None,
        "examples": [{"input": "2", "output": "4"}],
        "rating": 1000 + 100 * (number % 5),
        "tags": ["math", "dp" if number % 2 else "greedy"],
        "official_tests": [{"input": "2\r\n", "output": "4\r\n"}, {"input": "5\r\n", "output": "10\r\n"}],
        "official_tests_complete": True,
        "input_mode": "stdio",
        "generated_checker": None,
        "executable": True,
    } | changes


def verdict(problems, source):
    write_files(".", {"a.py": source})
    return api.judge(problems, source="a.py").results[0].verdict


def test_a_set_is_downloaded_once_at_a_revision_that_the_run_records(hub, models, caplog):
    hub.files["verifiable/train-00000.parquet"] = parquet([codeforces(number) for number in range(1, 31)])
    models.add("gen", lambda body: "```python\nprint(2 * int(input()))\n```")
    wanted = api.ProblemSet("codeforces", min_rating=1200, exclude_tags=("DP",), sample=6, stratify="rating")
    assert api.solve(wanted, generator="gen").solved == 6
    assert "downloading open-r1/codeforces from huggingface.co: 0.00 GB" in caplog.text
    assert "Print $2n$.\n\nInput\nOne integer.\n\nSample input:\n2\n" in models.prompts()[0]
    recorded = sqlite3.connect("upsolve.db").execute("select rating, released, tags from problems").fetchall()
    assert Counter(recorded) == {(rating, "2024-12-03", '["math", "greedy"]'): 2 for rating in (1200, 1300, 1400)}
    assert api.report()["source"] == f"codeforces:all@{FIRST}"

    hub.fetched.clear()
    hub.revision = SECOND
    hub.files["verifiable/train-00000.parquet"] = parquet([codeforces(1)])
    assert (len(api.problems("codeforces")), len(api.problems(f"codeforces:all@{FIRST}")), hub.fetched) == (30, 30, [])
    assert len(api.problems("codeforces@main")) == 1


def test_weak_tests_are_said_and_generated_ones_are_fetched_for_the_chosen_problems_alone(hub, models):
    hub.files["verifiable/test-00000.parquet"] = parquet([codeforces(n, official_tests_complete=False) for n in (7, 8)])
    for number in (7, 8):
        tests = [
            {"problem_id": f"{number}/{index}", "input": "50", "output": answer}
            for index, answer in (("A", "100"), ("B", "0"))
        ]
        hub.files[f"generated_tests/test_cases_000{number}.parquet"] = parquet(tests)
    models.add("gen", lambda body: "```python\nprint(2 * int(input()) % 20)\n```")
    for name, solved in (("codeforces", 1), ("codeforces+", 0)):
        assert api.solve(api.ProblemSet(name, ids=("7/A",)), generator="gen", rounds=0).solved == solved
        assert ("AC is weak on 1 of" in str(api.report()["notes"])) == bool(solved)
    assert verdict(api.ProblemSet("codeforces+", ids=("7/A",)), "print(2 * int(input()))") == "AC"
    assert [path[-12:] for path in hub.fetched if "generated" in path] == ["0007.parquet"]


@pytest.mark.parametrize(("source", "status"), [("print('\\n3')", "AC"), ("print(5)", "WA"), ("print('three')", "WA")])
def test_a_generated_checker_is_run_by_its_sets_protocol(source, status):
    tests = [{"input": "6", "output": "2"}]
    assert (
        verdict(
            write_records([codeforces(1, examples=tests, official_tests=tests, generated_checker=ANY_DIVISOR)]), source
        )
        == status
    )


def test_a_generated_checker_that_crashes_on_the_answer_too_gives_no_verdict():
    assert verdict(write_records([codeforces(1, generated_checker="1 / 0")]), "print(1)") is None


@pytest.mark.parametrize(("answer", "status"), [("YES", "AC"), ("ALICE", "WA")])
def test_without_a_checker_only_yes_and_no_may_be_in_any_case(answer, status):
    tests = [{"input": answer, "output": answer}]
    assert (
        verdict(write_records([codeforces(1, examples=tests, official_tests=tests)]), "print(input().lower())")
        == status
    )


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "accept its terms at .* set HF_TOKEN"), (404, "not found"), (500, "try again")]
)
def test_a_refusal_comes_with_its_remedy(hub, status, remedy):
    hub.status = status
    with pytest.raises(api.UpsolveError, match=f"BAAI/TACO .*{remedy}"):
        api.problems("taco")


def test_a_set_that_does_not_fit_on_the_disk_is_refused_before_it_is_fetched(hub, monkeypatch):
    hub.files["test.jsonl"] = b" " * 100
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: shutil._ntuple_diskusage(100, 99, 1))
    with pytest.raises(api.UpsolveError, match="make room, or set HF_HOME"):
        api.problems("apps")
    assert len(hub.fetched) == 1


def test_a_release_of_livecodebench_holds_those_before_it(hub):
    cases = json.dumps([{"input": "1", "output": "2", "testtype": "stdin"}])
    for number, name in enumerate(("test", "test2", "test3")):
        record = {
            "question_id": str(number),
            "question_content": "?",
            "public_test_cases": cases,
            "private_test_cases": cases,
        }
        hub.files[f"{name}.jsonl"] = json.dumps(record).encode()
    assert [(one.id, one.hidden_tests) for one in api.problems("livecodebench:v2")] == [("0", 1), ("1", 1)]
    with pytest.raises(api.InputError, match="no part v7; use livecodebench:v6"):
        api.problems("livecodebench:v7")


def test_a_folder_comes_before_a_set_of_its_name(hub):
    write_files("apps", {"1.in": "1", "1.ans": "2"})
    assert ([one.id for one in api.problems("apps")], hub.fetched) == (["apps"], [])


def test_icpc_packages_come_from_a_commits_zip_with_their_contests_date(hub):
    files = {"problem.yaml": "name: Twice", "data/secret/1.in": "1", "data/secret/1.ans": "2"}
    write_files(
        "top/repository-416a/problems", {f"twice/{name}": text for name, text in files.items()} | {"sample/A/1.in": "1"}
    )
    hub.files[ICPC["2018"].commit] = Path(shutil.make_archive("contest", "zip", "top")).read_bytes()
    assert [(one.id, one.released) for one in api.problems("icpc:2018")] == [("twice", "2018-11-03")]
    assert (len(api.problems("icpc:2018")), len(hub.fetched)) == (1, 1)


def test_a_drawn_problem_that_cannot_be_used_gives_way_to_the_next():
    records = [codeforces(number) for number in range(10)]
    drawn = [one.id for one in api.problems(api.ProblemSet(write_records(records), sample=5))]
    by_id = {record["id"]: record for record in records}
    by_id[drawn[0]].update(examples=[], official_tests=[])
    by_id[drawn[1]].update(interaction_format="Ask.")
    assert [one.id for one in api.problems(api.ProblemSet(write_records(records), sample=3))] == drawn[2:]


def test_the_seeds_of_an_experiment_share_their_sample(models):
    write_records([codeforces(number) for number in range(20)])
    models.add("gen", lambda body: "```python\nprint(0)\n```")
    Path("e.toml").write_text(
        'problems = "problems.jsonl"\ngenerator = "gen"\nrounds = 0\nsample = 3\nany_tags = ["dp", "flows"]\nseed = [1, 2]'
    )
    api.experiment("e.toml")
    counts = sqlite3.connect("upsolve.db").execute("select problem, count(*) from solve_details group by 1").fetchall()
    assert [(int(problem[:-2]) % 2, count) for problem, count in counts] == [(1, 2)] * 3


@given(
    st.lists(st.sampled_from([800, 900, 1000, 1100]), min_size=1, max_size=40),
    st.integers(1, 45),
    st.integers(0, 3),
    st.randoms(),
)
def test_a_stratified_sample_is_balanced_nested_and_blind_to_the_files_order(ratings, size, seed, chance):
    problems = [
        StdinProblem(id=str(n), statement="", limits=Limits(), tests=(), rating=r) for n, r in enumerate(ratings)
    ]

    def drawn(among, count):
        return select(among, Selection(sample=count, sample_seed=seed, stratify="rating"))

    sample = drawn(problems, size)
    assert len({problem.id for problem in sample}) == min(size, len(problems))
    assert drawn(chance.sample(problems, len(problems)), size + 3)[:size] == sample
    taken = Counter(problem.rating for problem in sample)
    for rating, available in Counter(ratings).items():
        assert taken[rating] == available or taken[rating] >= max(taken.values()) - 1
