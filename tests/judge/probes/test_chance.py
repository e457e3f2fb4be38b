from hypothesis import given
from hypothesis import strategies as st

from upsolve.judge.probes.chance import chance_from, signs_of_programs

behaviours = st.tuples(*[st.sampled_from(["0", "1", "2", None])] * 4)
answering = behaviours.filter(any)


def chances(candidates, refuted=()):
    return [chance_from(signs, "program") for signs in signs_of_programs(candidates, refuted, 0)]


@given(st.lists(behaviours, min_size=1, max_size=4), st.lists(behaviours, max_size=3))
def test_a_chance_does_not_depend_on_the_order_of_the_programs(candidates, refuted):
    forwards = chances(candidates, refuted)
    backwards = chances(candidates[::-1], refuted[::-1])
    assert all(0 < chance < 1 for chance in forwards)
    assert [round(chance, 9) for chance in forwards] == [round(chance, 9) for chance in backwards[::-1]]


@given(answering)
def test_a_rival_that_agrees_raises_the_chance_and_a_refuted_program_that_agrees_lowers_it(behaviour):
    other = tuple(answer and answer + "0" for answer in behaviour)
    assert chances([behaviour, behaviour])[0] > chances([behaviour])[0] > chances([behaviour, other])[0]
    assert chances([behaviour], [behaviour])[0] < chances([behaviour], [other])[0]


def test_programs_with_no_further_inputs_are_not_taken_to_agree():
    assert chances([(), ()])[0] <= chances([()])[0]
    assert signs_of_programs([()], [()], 0)[0]["like a refuted program"] == 0
