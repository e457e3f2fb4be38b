"""What the viewer's pages say, read over HTTP."""

import json
import os
import re
import signal
import sqlite3
from pathlib import Path

import httpx
import pytest
import warm
from markupsafe import Markup
from scripted import (
    RIGHT,
    WRONG,
    Refusal,
    code,
    diagnosis,
    doubling,
    eventually,
    prompt_of,
    repairing,
    write_files,
    write_records,
)
from served import client_of, exit_status, html_at
from strategies.cases import ANY_INPUT

from upsolve import api


def number_in(body):
    return int(re.search(r"Problem (\d+)", prompt_of(body))[1])


def words_of(html):
    return Markup(html).striptags()


def test_a_failing_test_marks_the_first_difference_and_empty_output(models):
    models.add("gen", ["```python\nprint('a c')\n```", "```python\npass\n```"])
    echo = write_files("echo", {"statement.md": "Print `a b`.", "sample.in": "", "sample.ans": "a b\n"})
    api.solve(api.ProblemSet(echo, time_limit=3), generator="gen", rounds=1)
    html = html_at("/solves/1")
    assert re.findall("<mark>(.*?)</mark>", html) == ["b", "c", "a", "<i>nothing</i>"]
    words = words_of(html.replace("</dt>", " "))
    assert "Language Python 3 Time limit 3 s" in words and "200 tokens read, 40 written" in words
    assert "Sample 1 Input nothing Expected a b" in words


@pytest.mark.slow
def test_a_comparison_pairs_only_the_same_problems_and_says_why_it_has_no_p(models):
    models.add("gen", lambda body: RIGHT)
    models.add("weak", lambda body: WRONG)
    api.solve(write_records(map(doubling, range(4))), generator="gen")
    api.solve(write_records([doubling(7, task_id="Double/0")], "other.jsonl"), generator="gen")
    api.solve(api.ProblemSet("problems.jsonl", limit=3), generator="weak", rounds=0)
    with client_of() as client:
        itself, unlike, weaker, unpaired = (
            words_of(client.get(f"/compare?a=1&b={other}").text) for other in (1, 2, 3, "3&show=unpaired")
        )
    assert "nothing to test" in itself
    assert "There is no p-value: the runs have no problem in common." in unlike
    assert "The runs use 1 id for different problems, such as Double/0." in unlike
    assert "p = 0.250. Unpaired: 1 solve," in weaker
    assert (re.findall(r"Double/\d", unpaired), "not in this run" in unpaired) == (["Double/3"], True)


@pytest.mark.slow
def test_a_job_that_is_retrying_says_why_and_when_and_can_be_cancelled(models):
    models.add("gen", lambda body: Refusal(503, "The engine is overloaded"))
    api.queue_add(write_records([doubling()]), generator="gen")
    with client_of(api.serve) as client:
        assert eventually(lambda: api.queue_list()[0].failed_tries)
        words = words_of(client.get("/queue").text)
        assert "retrying" in words and "1 try failed. Next try: 20" in words
        assert "gen failed with HTTP 503: The engine is overloaded." in words
        client.post("/api/jobs/1/cancel")
        assert '<span class="state cancelled">' in client.get("/runs/1").text


@pytest.mark.slow
def test_findings_and_bad_addresses_have_pages(models):
    inputs = "```python\ndef generate(rng, size):\n    return (rng.randint(0, 99),)\n```"
    models.add("gen", [WRONG, "{}", RIGHT, code("2 * x if x < 7 else x"), RIGHT, inputs, ANY_INPUT, RIGHT])
    for strategy in ("debugger", "stress+recall"):
        api.solve(write_records([doubling()]), generator="gen", strategy=strategy)
    statuses = {
        "/runs/9": 404,
        "/solves/9": 404,
        "/calls/99": 404,
        "/static/%2e%2e/app.py": 404,
        "/runs/1?page=x": 400,
        "/compare?a=" + "9" * 30: 400,
        "/runs/1?page=99": 200,
        '/search?q="%00*': 200,
    }
    with client_of() as client:
        assert "The run returned 3" in client.get("/solves/1").text
        stressed = client.get("/solves/2").text
        assert "Counterexample, model-derived" in stressed and "not shown to the models" in stressed
        assert {path: client.get(path).status_code for path in statuses} == statuses
        assert client.get("/", headers={"Host": "rebound.invalid"}).status_code == 403


@pytest.mark.slow
def test_the_command_prints_its_address_takes_the_token_as_a_password_and_ends_cleanly(models, monkeypatch):
    models.add("gen", [RIGHT])
    api.solve(write_records([doubling()]), generator="gen")
    monkeypatch.setenv("UPSOLVE_TOKEN", "a-long-enough-secret")
    with warm.started(["view", "--json"]) as (process, output, _):
        assert eventually(lambda: output.read_text().endswith("\n"))
        with httpx.Client(base_url=json.loads(output.read_text())["url"], trust_env=False, timeout=90) as client:
            assert client.get("/", headers={"Authorization": "Basic !"}).status_code == 401
            assert client.get("/", auth=("me", "wrong")).status_code == 401
            assert client.get("/", auth=("me", "a-long-enough-secret")).status_code == 200
        os.kill(process.pid, signal.SIGINT)
        assert exit_status(process) == 0


@pytest.mark.slow
def test_a_stopped_run_says_how_to_go_on_and_a_providers_error_is_a_sentence(models):
    models.add("gen", lambda body: Refusal(500, "Try later"))
    api.solve(write_records([doubling()]), generator="gen")
    with client_of() as client:
        assert "upsolve resume 1 --db " in client.get("/runs/1").text
        assert "gen failed with HTTP 500: Try later." in client.get("/solves/1").text


@pytest.mark.slow
def test_stress_results_and_regressions_are_cards_and_prose(models):
    write_files("p", {"statement.md": "Print twice n.", "sample.in": "2", "sample.ans": "4"})
    programs = {"my.py": "print(int(input()) ** 2)", "brute.py": "print(2 * int(input()))", "gen.py": "print(3)"}
    write_files(".", programs)
    models.add("gen", ["```python\nn = int(input())\nprint(n * n)\n```", "```python\nprint(int(input()) * 2)\n```"])
    api.fix("p", "my.py", brute="brute.py", gen="gen.py", generator="gen", rounds=2)
    html = html_at("/solves/1")
    assert "a failure after 1 input" in html and "<mark>9</mark>" in html
    first_repair, _, second_repair = html.partition('id="round-1"')[2].partition('id="round-2"')
    assert "An earlier counterexample" in first_repair
    assert "It passes the earlier counterexamples" in second_repair
    assert "&#39;status&#39;" not in html and "status:" not in html


@pytest.mark.slow
def test_pooled_figures_say_what_they_pool_and_a_study_or_a_bench_is_seen_alone(models):
    models.add("gen", repairing)
    models.add("sage", lambda body: diagnosis())
    problems = write_records(map(doubling, range(8)))
    api.solve(problems, generator="gen", critics=["sage", "evidence"], explore=0.5)
    api.compare_critics(critics=["sage"], limit=4)
    api.bench_critics(problems, bugs=3)
    ((heaviest,),) = sqlite3.connect("upsolve.db").execute("select max(weight) from outcomes")
    with client_of() as client:
        everything, comparison, bench = (client.get(f"/critics?study={study}").text for study in ("", 1, 2))
        assert [client.get(f"/critics?{query}").status_code for query in ("study=9", "study=1&run=1")] == [404, 400]
    assert "These figures pool 2 runs" in everything and not re.search(
        r"\.[A-Z]", words_of(everything.partition("<main")[2])
    )
    assert f"of weight {round(heaviest, 2):g}" in everything
    assert "Reliability: sage (n = 4," in comparison and "Leaderboard" in comparison and "of weight" not in comparison
    assert "Root causes found" in bench and "sage" not in bench.partition("</form>")[2].partition("</form>")[2]


@pytest.mark.slow
def test_each_value_of_an_axis_has_its_own_leaderboard_and_an_earlier_comparison_keeps_its(models):
    models.add("gen", repairing)
    models.add("sage", lambda body: diagnosis())
    api.solve(write_records([doubling()]), generator="gen", rounds=0)
    comparison = api.compare_critics(critics=["sage"])
    plan = 'problems = "problems.jsonl"\ngenerator = "gen"\ncompare_critics = ["sage"]\ntemperature = [0.1, 0.2]'
    Path("e.toml").write_text(plan)
    api.experiment("e.toml")
    ((run,),) = sqlite3.connect("upsolve.db").execute("select max(run_id) from diagnosis_details where critic = 'sage'")
    with client_of() as client:
        pages = [client.get(f"/critics?{query}").text for query in ("", "study=2", f"run={run}", "run=1")]
        assert 'href="/studies/1">study 1, with gen<' in client.get("/runs/1").text
        assert "Generator: gen." in client.get(f"/runs/{comparison['run']}/report").text
    assert [page.count("<h3>Leaderboard</h3>") for page in pages] == [3, 2, 1, 1]
    assert "no control here" not in pages[0].split("<h2>")[1] and "These figures pool" not in "".join(pages)
    assert [row["critic"] for row in api.report(run)["leaderboard"]] == ["none", "sage"]


@pytest.mark.slow
def test_a_run_at_its_cap_names_a_command_that_goes_on(models):
    models.add("gen", lambda body: RIGHT, input_price=100, output_price=100, max_tokens=50)
    with pytest.raises(api.UpsolveError, match="spending cap"):
        api.solve(write_records(map(doubling, range(3))), generator="gen", max_cost=0.03, workers=1)
    with pytest.raises(api.InputError, match="is spent already"):
        api.resume(max_cost=0.001)
    words = words_of(html_at("/runs/1"))
    assert "It stopped at its spending cap" in words
    assert api.resume(max_cost=float(re.search(r"resume 1 --max-cost (\S+)", words)[1])).solved == 3
    assert "It stopped" not in html_at("/runs/1")


@pytest.mark.slow
def test_runs_differ_by_their_settings_and_a_runs_solves_sort_by_what_they_used(models):
    models.add("gen", lambda body: RIGHT if number_in(body) != 1 else WRONG)
    api.solve(write_records(map(doubling, range(3))), generator="gen", critics=["evidence"], rounds=1)
    api.solve("problems.jsonl", generator="gen", critics=["evidence"], rounds=2, temperature=0.5, token_budget=900)
    with client_of() as client:
        compared = words_of(client.get("/compare?a=1&b=2").text.replace("</td>", " "))
        by_tokens = client.get("/runs/1?sort=highest+tokens").text
        assert "/solves/1?sort=highest+tokens" in client.get("/solves/2?sort=highest+tokens").text.partition('"n"')[2]
        assert client.get("/runs/1?sort=id;drop").status_code == 400
    assert "B: Run 2 temperature 0.2 0.5 rounds 1 2 token budget none 900 2 of 3 solved" in compared
    assert re.findall(r'id="solve-(\d)"', by_tokens) == ["2", "1", "3"]


def test_search_finds_parts_of_words_operators_chinese_and_classes(models):
    said = ["The sum overflows.", "An IndexError.", "Use <= and not <.", "循环边界错误", "It is 100% wrong."]
    models.add("gen", repairing)
    classes = ["wrong-algorithm"] * 4 + ["off-by-one"]
    models.add("sage", lambda body: diagnosis(said[number_in(body)], failure_class=classes[number_in(body)]))
    api.solve(write_records(map(doubling, range(5))), generator="gen", critics=["sage"])
    wanted = {"OVERFLOW": "overflow", "Error": "Error", "<=": "&lt;=", "边界": "边界", "%": "%", "off-by": "off-by"}
    with client_of() as client:
        for query, mark in wanted.items():
            html = client.get("/search", params={"q": query}).text.partition('id="found-attempts"')[0]
            assert (re.findall("<mark>(.*?)</mark>", html), "1 diagnosis<" in html) == ([mark], True)
