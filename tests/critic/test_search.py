"""The critic `search`, on programs with known one-line fixes."""

import sqlite3
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import run_upsolve, write_files, write_records

from upsolve import api
from upsolve.critic.diagnosis import Abstention, Case
from upsolve.critic.search.critic import SearchCritic
from upsolve.critic.search.ordering import edits_of
from upsolve.critic.search.source import Source
from upsolve.judge.disclosure import brief_of, disclose
from upsolve.judge.probes.probes import Probes
from upsolve.judge.probes.samples import arguments_in
from upsolve.judge.probes.variants.batch import Batch, Trial
from upsolve.judge.probes.variants.running import run_variants
from upsolve.judge.probes.varying import varied_inputs
from upsolve.models.prompts.history import Advice, Turn
from upsolve.problems.problem import CodeTest, FunctionProblem, Limits, Program, StdinProblem, StdinTest


def function(*visible, hidden=()):
    tests = [CodeTest(f"assert {test}", visible=test in visible) for test in (*visible, *hidden)]
    return FunctionProblem(id="f", statement="", limits=Limits(), entry_point="f", tests=tuple(tests))


def summing(*samples):
    samples = samples or (("3\n10 20 40\n", "70\n"), ("1\n5\n", "5\n"))
    tests = tuple(StdinTest(str(n), given.encode(), answer.encode(), True) for n, (given, answer) in enumerate(samples))
    return StdinProblem(id="sum", statement="Add them.", limits=Limits(), tests=tests)


@pytest.fixture
def diagnose(judge):
    def answer_of_search(problem, code, language="python", feedback="judge"):
        turn = Turn(code, disclose(judge.judge(problem, Program(code, language)), feedback))
        return SearchCritic(Probes(problem, lambda: judge)).diagnose(Case(brief_of(problem, language), (turn,), 0))

    return answer_of_search


TOTAL = "def f(xs):\n\ttotal = 0  # so far\n\n\tfor i in range(len(xs) - 1):\n\t\ttotal+=xs[i]\n\treturn total\n"
TOTALS = function("f([10, 20, 40]) == 70", "f([5]) == 5")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_patch_keeps_the_layout_and_is_said_in_plain_words(diagnose, line_end):
    found = diagnose(TOTALS, TOTAL.replace("\n", line_end))
    assert found.patch == TOTAL.replace("len(xs) - 1", "len(xs)")
    assert (found.hypothesis, found.suspect_lines, found.failure_class) == (
        "Line 4 stops one short.",
        (4,),
        "off-by-one",
    )
    assert found.fix_strategy == "`for i in range(len(xs) - 1):` should be `for i in range(len(xs)):`."
    assert diagnose(TOTALS, TOTAL) == found


@pytest.mark.parametrize(
    ("code", "tests", "added"),
    [
        ("def f(x):\n    return math.isqrt(x)", ["f(170) == 13"], "import math\n"),
        ("def g(x):\n    return g(x - 1) * x if x else 1", ["f(5) == 120"], "return f(x - 1)"),
        ("def f(x):\n    print(x * 'ab')", ["f(2) == 'abab'"], "return x * 'ab'"),
        ("def f(xs):\n    return max(xs)", ["f([]) is None", "f([3, 9]) == 9"], "if not xs:\n        return None"),
        ("def f(xs):\n    return map(abs, xs)", ["f([3, -19]) == [3, 19]"], "list(map(abs, xs))"),
        ("def f(xs):\n    return sorted(xs)[:2", ["f([30, 19, 7]) == [7, 19]"], "[:2]"),
        ("def f(x):\n    return Counter(x).most_common(2)[0]", ["f('aab') == ('b', 1)"], "import Counter\n"),
        (
            "def f(n):\n    k = 0\n    while n >= 0:\n        n //= 10\n        k += 1\n    return k",
            ["f(5055) == 4"],
            "n > 0",
        ),
    ],
)
def test_it_finds_the_usual_fixes_in_python(diagnose, judge, code, tests, added):
    patch = diagnose(function(*tests), code).patch
    assert added in patch
    assert judge.judge(function(*tests), Program(patch)).status == "AC"


def test_no_edit_brings_in_an_expected_value(diagnose):
    assert isinstance(diagnose(function("f('a') == 42"), "def f(x):\n    return 41"), Abstention)


@pytest.mark.parametrize(("feedback", "is_patched"), [("judge", False), ("full", True)])
def test_a_hidden_test_is_used_only_where_the_feedback_shows_it(diagnose, feedback, is_patched):
    problem = function("f([7, 0]) == 7", hidden=["f([10, 20, 40]) == 70"])
    assert isinstance(diagnose(problem, TOTAL, feedback=feedback), Abstention) != is_patched


def test_a_patch_that_many_unlike_patches_rival_gets_a_lower_chance(diagnose):
    vague = diagnose(function("f(3, 4) == True"), "def f(a, b):\n    return a + 2 > b * b")
    assert vague.confidence < 0.3 < 0.5 < diagnose(TOTALS, TOTAL).confidence


def test_a_patch_gets_a_lower_chance_once_another_has_been_rejected(judge):
    problem = function("f([10, 20, 40]) == 70", hidden=["f([1, 1]) == 2"])
    critic = SearchCritic(Probes(problem, lambda: judge))
    lucky = "def f(xs):\n    return 70"
    failing, rejected = (Turn(code, disclose(judge.judge(problem, Program(code)), "judge")) for code in (TOTAL, lucky))
    patched = replace(failing, advice=(Advice("It is short.", "Return 70.", (), patch=lucky),))
    first, second = (
        critic.diagnose(Case(brief_of(problem, "python"), history, len(history) - 1))
        for history in ((failing,), (patched, rejected))
    )
    assert second.patch == first.patch
    assert second.confidence < first.confidence - 0.05


SUMS = {
    "python": "n = int(input())\nxs = list(map(int, input().split()))\nprint(sum(xs[i] for i in range(1, n)))\n",
    "c": '#include <stdio.h>\nint main() {\n  int n, s = 0, x;\n  scanf("%d", &n);\n  for (int i = 1; i < n; i++) {\n    scanf("%d", &x);\n    s += x;\n  }\n  printf("%d\\n", s);\n}\n',
    "java": "import java.util.*;\npublic class Main {\n  static int s;\n  public static void main(String[] a) {\n    Scanner in = new Scanner(System.in);\n    int n = in.nextInt();\n    for (int i = 1; i < n; i++) s += in.nextInt();\n    System.out.println(s);\n    System.exit(0);\n  }\n}\n",
}


@pytest.mark.parametrize("language", ["python", *(pytest.param(one, marks=pytest.mark.slow) for one in ("c", "java"))])
def test_it_patches_programs_that_read_standard_input(diagnose, judge, language):
    found = diagnose(summing(), SUMS[language], language)
    assert found.failure_class == "off-by-one"
    assert judge.judge(summing(("4\n1 2 3 4\n", "10\n")), Program(found.patch, language)).status == "AC"


@pytest.mark.slow
def test_it_mends_a_program_that_does_not_compile(diagnose):
    right = SUMS["c"].replace("i = 1", "i = 0")
    assert diagnose(summing(), right.replace("s += x;", "s += x"), "c").patch == right


def test_one_variant_cannot_stop_or_end_the_others(judge):
    bodies = ["while True: pass", "import os; os._exit(0)", "return 9 ** 9 ** 9", "raise SystemExit", "return 1"]
    variants = [f"def f():\n    {body}" for body in bodies]
    batch = Batch("", variants, [Trial("assert f() == 1", is_code=True)], 0.005)
    results = run_variants(Probes(function("f() == 1"), lambda: judge), "python", batch)
    assert [executions[0].status for executions in results] == ["TLE", "TLE", "TLE", "RE", "AC"]


@pytest.mark.parametrize("syntax", SUMS)
@given(data=st.data())
def test_any_damaged_program_can_be_edited(syntax, data):
    code = SUMS[syntax] + TOTAL * (syntax == "python")
    start = data.draw(st.integers(0, len(code)))
    damage = data.draw(st.text("(){}[];:,é\"'\n =", max_size=2))
    source = Source(code[:start] + damage + code[start + data.draw(st.integers(0, 9)) :], syntax)
    for edit in edits_of(source, "f", is_built=data.draw(st.booleans())):
        places = [place for splice in edit.splices for place in splice[:2]]
        assert places == sorted(places) and places[-1] <= len(source.data)


def test_varied_inputs_keep_their_types_and_stated_lengths():
    calls = varied_inputs(function("f([4, 8, 15], 3, 'ab') == 0"), 20)
    assert len(set(calls)) == 20
    for numbers, length, text in map(arguments_in, calls):
        assert (len(numbers), type(text)) == (length, str)
    for text in varied_inputs(summing(), 20):
        count, numbers = text.splitlines()
        assert int(count) == len(numbers.split())


@pytest.mark.slow
def test_fix_widens_an_integer_that_only_a_stress_test_shows_to_overflow():
    code = '#include <cstdio>\nint main() {\n    int a, b;\n    scanf("%d %d", &a, &b);\n    long long p = a * b;\n    printf("%lld\\n", p);\n}\n'
    problem = {"statement.md": "Multiply.", "sample/1.in": "2 3\n", "sample/1.ans": "6\n"}
    write_files("p", problem | {"secret/1.in": "100000 99999\n", "secret/1.ans": "9999900000\n"})
    generator = "def generate(rng, size):\n    return f'{rng.randint(1, 10**5)} {rng.randint(1, 10**5)}'"
    write_files(
        ".", {"my.cpp": code, "gen.py": generator, "brute.py": "a, b = map(int, input().split())\nprint(a * b)"}
    )
    command = "fix p my.cpp --gen gen.py --brute brute.py --generator none --critic search --cases 20"
    said = run_upsolve(*command.split(), check=True).stdout
    assert "Line 3 has too narrow a type." in said
    added = [line for line in said.splitlines() if line.startswith("+")]
    assert added[1:] == ["+    long long a, b;", '+    scanf("%lld %lld", &a, &b);']
    assert "Fixed" in said


def test_in_fix_a_patch_that_fits_the_sample_by_luck_is_never_judged():
    write_files("p", {"statement.md": "Square it.", "sample/1.in": "2\n", "sample/1.ans": "4\n"})
    files = {
        "gen.py": "def generate(rng, size):\n    return str(rng.randint(3, 99))",
        "brute.py": "print(int(input()) ** 2)",
    }
    write_files(".", files | {"my.py": "n = int(input())\nprint(n + 1)\n"})
    result = api.fix("p", "my.py", gen="gen.py", brute="brute.py", generator="none", critics=["search"], cases=20)
    assert (result.outcome, result.attempts, result.diagnosis["critic"]) == ("not fixed", 1, "evidence")
    assert result.remarks[-1].startswith("search gave no diagnosis: it tried ")
    write_files(".", {"my.py": "n = int(input())\nprint(n - n)\n"})
    result = api.fix("p", "my.py", gen="gen.py", brute="brute.py", generator="none", critics=["search"], cases=20)
    assert (result.code.split("\n")[1], result.attempts) == ("print(n * n)", 2)


def test_after_a_wrong_patch_it_offers_one_that_behaves_differently():
    tests = ["assert f(2) == 4", "assert f(3) == 'never'"]
    write_records([{"task_id": 1, "text": "?", "code": "", "test_list": tests}])
    write_records([{"task_id": "Mbpp/1", "solution": "def f(n):\n    return n - n"}], "samples.jsonl")
    api.solve("problems.jsonl", samples="samples.jsonl", generator="none", critics=["search"], rounds=20)
    programs = [code for (code,) in sqlite3.connect("upsolve.db").execute("select code from attempts where round")]
    behaviours = [tuple(eval(code.split("return ")[1], {"n": n}) for n in range(1, 6)) for code in programs]
    assert {(2, 4, 6, 8, 10), (1, 4, 9, 16, 25)} <= set(behaviours)
    assert len(set(behaviours)) == len(behaviours) < 20
