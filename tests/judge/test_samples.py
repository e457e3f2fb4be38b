import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import doubling, write_records

from upsolve import api
from upsolve.judge.local.judge import LocalJudge
from upsolve.judge.samples import pass_at_k


@given(st.integers(1, 8), st.data())
def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_pass(n, data):
    accepted, k = data.draw(st.integers(0, n)), data.draw(st.integers(1, n))
    draws = list(itertools.combinations(range(n), k))
    assert pass_at_k([(n, accepted)], k) == pytest.approx(sum(draw[0] < accepted for draw in draws) / len(draws))


def test_samples_for_one_problem_are_judged_in_order_with_no_figure_past_their_number():
    bodies = ["    import time; time.sleep(0.3); return len(string)", "    return 0", "    return len(string)"]
    samples = write_records({"task_id": "HumanEval/23", "completion": body} for body in bodies)
    summary = api.judge("humaneval", samples=samples, k=(1, 2, 5), workers=3)
    assert [result.verdict for result in summary.results] == ["AC", "WA", "AC"]
    assert (summary.problems, summary.pass_at_k) == (1, {"1": pytest.approx(2 / 3), "2": 1, "5": None})


def test_a_sample_whose_reference_was_slow_is_started_first_and_reported_in_its_place(monkeypatch):
    busy = "    import time\n    while time.process_time() < 1.1: pass\n"
    table = {"prompt": "def f(x):\n", "entry_point": "f", "base_input": [[1]], "plus_input": []}
    bodies = {"quick": "    return x\n", "also quick": "    return x\n", "slow": f"{busy}    return x\n"}
    problems = write_records([table | {"task_id": name, "canonical_solution": body} for name, body in bodies.items()])
    samples = write_records([{"task_id": name, "completion": "    return 1"} for name in bodies], "samples.jsonl")
    api.judge(problems, samples=samples)
    started = []
    judge = LocalJudge.judge
    monkeypatch.setattr(LocalJudge, "judge", lambda *call: started.append(call[1].id) or judge(*call))
    results = api.judge(problems, samples=samples, workers=1).results
    assert started == ["slow", "quick", "also quick"]
    assert [(result.problem, result.verdict) for result in results] == [(name, "AC") for name in bodies]


def test_a_solution_and_its_tests_may_use_the_prompts_helpers():
    samples = [
        {"task_id": "HumanEval/38", "solution": "def decode_cyclic(s): return encode_cyclic(encode_cyclic(s))"},
        {"task_id": 50, "solution": "def decode_shift(s): return ''.join(chr((ord(c) - 102) % 26 + 97) for c in s)"},
        {"task_id": 50, "solution": "def encode_shift(s): return s\ndef decode_shift(s): return s"},
        {"task_id": 50, "solution": ""},
    ]
    assert [r.verdict for r in api.judge("humaneval", samples=write_records(samples)).results] == [
        "AC",
        "AC",
        "WA",
        "RE",
    ]


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ({"task_id": "Double/9", "solution": ""}, "no problem Double/9"),
        ({"task_id": "Double/0"}, 'no "solution" or "completion"'),
        ({"task_id": "Double/0", "solution": "", "language": "cobol"}, "unknown language"),
    ],
)
def test_a_bad_sample_is_named_before_anything_is_judged(sample, cause):
    samples = write_records([{"task_id": "Double/0", "solution": ""}, sample], "samples.jsonl")
    judged = []
    with pytest.raises(api.InputError, match=f"samples.jsonl line 2: .*{cause}"):
        api.judge(write_records([doubling()]), samples=samples, on_result=lambda *result: judged.append(result))
    assert judged == []


def test_a_judge_error_is_counted_apart_from_verdicts():
    problems = write_records([doubling(0), doubling(1, test="def check(candidate):\n    assert candidate(missing)")])
    summary = api.judge(problems, reference=True)
    assert (summary.accepted, summary.errors, summary.pass_at_k["1"], summary.results[1].verdict) == (1, 1, 1, None)
