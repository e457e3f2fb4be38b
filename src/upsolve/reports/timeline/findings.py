"""What each kind of finding says, in words."""

import re
from collections.abc import Callable
from typing import Any

from upsolve.critic.own_program import OWN_PROGRAM
from upsolve.reports.timeline.step import Content, Excerpt, ShownTest
from upsolve.reports.timeline.words import in_words, lines_of
from upsolve.text import counted, sentence

_ORIGINS = {
    "person": "The author's input",
    "stress": "Counterexample",
    "model-derived": "Counterexample, model-derived",
}
_MOST_TESTS = 20


def shown_test(result: dict[str, Any], title: str = "", seen_by_models: bool = True) -> ShownTest:
    return ShownTest(title=title or _title_of(result), result=result, seen_by_models=seen_by_models)


def _title_of(test: dict[str, Any]) -> str:
    if test.get("origin"):
        return _ORIGINS[test["origin"]]
    if not test["number"]:
        return "Before any test"
    if test.get("plus"):
        return f"Plus test {test['number']}"
    if test.get("visible", True):
        return f"Test {test['number']}"
    return f"Hidden test {test['number']}"


def content_of(kind: str, result: Any) -> Content | None:
    """Return None for a finding with nothing to tell. A kind that is not known here is written out field by field."""
    title = kind[:1].upper() + kind[1:]
    for pattern, describe in _KINDS.items():
        if re.fullmatch(f"({pattern})( of candidate \\d+.*)?", kind):
            return describe(title, result)
    return Content(title=title, summary=sentence(in_words(result)))


def _candidate(title: str, result: Any) -> Content:
    if not result["failures"]:
        return Content(title=f"{title} survives")
    if result["passes_samples"]:
        return Content(title=f"{title} is refuted", status=result["failures"][0]["status"])
    return Content(title=f"{title} fails the samples", status=result["failures"][0]["status"])


def _stress(title: str, result: Any) -> Content:
    inputs = counted(result["cases"], "input")
    summaries = {
        "found": f"It found a failure after {inputs}.",
        "none": f"It found no failure on {inputs}.",
        "inconclusive": "It could neither fault nor clear the program.",
        "unusable": "Nothing could be tried.",
    }
    return Content(
        title=title.replace("Stress again", "Second stress test").replace("Stress", "Stress test"),
        summary=summaries[result["outcome"]],
        paragraphs=[
            sentence(f"Note: {remark}") for remark in (result.get("note"), *result.get("remarks", ())) if remark
        ],
        tests=[shown_test(test) for test in [result["result"]] if test],
    )


def _samples(title: str, feedback: Any) -> Content:
    return Content(title=title, status=feedback["status"], tests=list(map(shown_test, feedback["failures"][:1])))


def _earlier_counterexamples(title: str, failures: Any) -> Content:
    if not failures:
        return Content(title=title, summary="It passes the earlier counterexamples.")
    return Content(title=title, tests=[shown_test(test, "An earlier counterexample") for _, test in failures])


def _witness(title: str, failures: Any) -> Content:
    if failures:
        return Content(title=title, summary="This other candidate does not give the brute force's answer either.")
    return Content(title=title, summary="This other candidate gives the brute force's answer, which bears it out.")


def _second_opinion(title: str, agrees: bool) -> Content:
    if agrees:
        return Content(title=title, summary="A second brute force gives the first one's answer, which bears it out.")
    return Content(title=title, summary="A second brute force disagrees with the first, so the failure is not counted.")


def _audit(title: str, result: Any) -> Content | None:
    if result["right"] is None:
        return None
    verdict = "passes" if result["right"] else "fails"
    return Content(title=title, summary=f"It {verdict} the hidden tests. This is for the report; no model learns it.")


def _groups(title: str, result: Any) -> Content:
    inputs = counted(result["inputs"], "generated input")
    ways = counted(len(result["members"]), "way")
    summary = f"On {inputs}, those that remain behave in {ways}."
    if chances := result.get("chances"):
        summary += f" The chosen one has a chance of {chances[result['members'][0][0]]:.0%}."
    return Content(title="Comparison of the candidates", summary=summary)


def _own_program(title: str, own: Any) -> Content:
    failures = [test for test in own["feedback"]["failures"] if not test.get("doubtful")]
    excerpts = [Excerpt(label="Program", text=own["code"])]
    if failures:
        tests = [shown_test(failures[0])]
        return Content(title=title, status=failures[0]["status"], excerpts=excerpts, tests=tests)
    summary = f"It passes the visible tests. Its chance of passing them all is {own['chance']:.0%}."
    return Content(title=title, summary=summary, excerpts=excerpts)


def _given_input(title: str, failures: Any) -> Content:
    if not failures:
        return Content(title=title, summary="The program shows no fault on the author's input.")
    return Content(title=title, tests=[shown_test(test, _ORIGINS["person"]) for _, test in failures])


def _disputed_input(title: str, failures: Any) -> Content:
    change = "has changed" if failures else "is the same as before"
    return Content(title=title, summary=f"On the author's input, its answer {change}.")


def _answer(title: str, run: Any) -> Content:
    who = "the brute force" if title == "Right answer" else "this program"
    outcome = "gives an answer" if run["status"] == "AC" else f"gets {run['status']}"
    return Content(title=title, summary=f"On the author's input, {who} {outcome}.")


def _sanitized(title: str, tests: Any) -> Content:
    if not tests:
        return Content(title=title, summary="The sanitizers find nothing on the samples.")
    return Content(title=title, tests=list(map(shown_test, tests)))


def _tests(title: str, tests: Any) -> Content | None:
    if not tests:
        return None
    title = title.replace("Failures", "What the repair is told")
    return Content(title=title, tests=list(map(shown_test, tests[:_MOST_TESTS])))


def _assumptions(title: str, assumptions: Any) -> Content | None:
    if not assumptions:
        return None
    return Content(title=title, paragraphs=[sentence(f"Note: {assumption}") for assumption in assumptions])


def _vetting(title: str, fault: str) -> Content:
    return Content(title=title, summary=sentence(fault or "It works"))


def _blocks(title: str, trace: Any) -> Content:
    excerpts = [Excerpt(label="Input", text=trace["input"])] if trace.get("input") else []
    for block in trace["steps"]:
        values = "; ".join(f"{name} = {value}" for name, value in block["variables"].items())
        label = f"Block {block['number']}: {block['function']}, {lines_of(block['lines'])}"
        excerpts.append(Excerpt(label=label, text=f"{values} {block['event'] or ''}".strip()))
    return Content(title="Block trace", summary=sentence(f"The run {trace['ending']}"), excerpts=excerpts)


def _growth(title: str, growth: Any) -> Content:
    facts = []
    if growth["exponent"] is not None:
        facts.append(f"The time grows about as size^{growth['exponent']}")
    if growth["times"]:
        facts.append("It takes " + ", ".join(f"{seconds} s at {size}" for size, seconds in growth["times"][-5:]))
    if growth["stopped_at"]:
        facts.append(f"It is too slow at {growth['stopped_at']}")
    facts += [f"{share:.0%} of the time is on line {line}" for line, share in growth["hot_lines"]]
    return Content(title=title, paragraphs=[sentence(fact) for fact in (*facts, growth["note"]) if fact])


def _budget(title: str, tokens: int) -> Content | None:
    if not tokens:
        return None
    return Content(title=title, summary=f"It may use {counted(tokens, 'token')}.")


def _recall(title: str, fixes: Any) -> Content:
    excerpts = [Excerpt(label=f"{fix['problem']}: {fix['error']}", text=fix["diff"]) for fix in fixes]
    summary = f"The trace holds {counted(len(fixes), 'similar fix', 'similar fixes')}."
    return Content(title=title, summary=summary, excerpts=excerpts)


def _scenarios(title: str, scenarios: Any) -> Content:
    states = {None: "Not assessed", True: "Covered", False: "Not covered"}
    excerpts = [
        Excerpt(label=f"{states[one['covered']]}. {one['reason'] or ''}".strip(), text=one["gherkin"])
        for one in scenarios
    ]
    return Content(title=title, excerpts=excerpts)


def _decision(title: str, decision: Any) -> Content:
    return Content(title="Decision", summary=sentence(f"Next: {decision['reason']}"))


_KINDS: dict[str, Callable[[str, Any], Content | None]] = {
    r"candidate \d+": _candidate,
    "stress|stress again": _stress,
    r"samples|samples again|samples by the model's checker|brute force \d+ on the samples": _samples,
    r"regression|counterexamples, try \d+": _earlier_counterexamples,
    r"witness \d+": _witness,
    "second opinion": _second_opinion,
    "audit": _audit,
    "groups": _groups,
    f"{OWN_PROGRAM} .+": _own_program,
    "given input|given input, compared": _given_input,
    "disputed input": _disputed_input,
    "right answer|own answer": _answer,
    "sanitized samples": _sanitized,
    "failures|doubtful samples": _tests,
    "assumptions": _assumptions,
    r"(validator|checker) \d+ on the samples": _vetting,
    "blocks": _blocks,
    "growth": _growth,
    "budget": _budget,
    "recall": _recall,
    "scenarios": _scenarios,
    r"decision \d+": _decision,
}
