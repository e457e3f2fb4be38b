"""Running several programs on the same inputs, to see which of them behave alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from upsolve.judge.probes.subjects import Execution, InputAndAnswer, Subject

_MOST_TESTS_KEPT = 50


@dataclass(frozen=True)
class Groups:
    # Positions of programs that gave the same answers, the largest group first. Ties go to fewer crashes.
    members: tuple[tuple[int, ...], ...]
    inputs: int = 0
    # Cases whose answer the brute force and at least one of the programs agree on.
    agreed: tuple[InputAndAnswer, ...] = ()
    # Each program's chance of passing the hidden tests, by position.
    chances: tuple[float, ...] = ()


def grouped(programs: Sequence[Subject], cases: Sequence[InputAndAnswer], seconds: float) -> Groups:
    inputs = [case.input for case in cases]
    behaviours = [_behaviour(program, inputs, seconds) for program in programs]

    def gives(given: str, outcome: Execution, answer: str | None) -> bool:
        if outcome.answer is None or answer is None:
            return outcome.answer is None and answer is None
        return programs[0].alike(given, outcome.answer, answer)

    def are_alike(first: int, second: int) -> bool:
        return all(map(gives, inputs, behaviours[first], (outcome.answer for outcome in behaviours[second])))

    def crashes(position: int) -> int:
        return sum(outcome.status != "AC" for outcome in behaviours[position])

    groups: list[list[int]] = []
    for position in range(len(programs)):
        group = next((group for group in groups if are_alike(position, group[0])), None)
        if group is None:
            groups.append([position])
        else:
            group.append(position)
    groups.sort(key=lambda group: (-len(group), crashes(group[0])))
    agreed = [
        case
        for number, case in enumerate(cases)
        if case.answer is not None
        and any(gives(case.input, behaviour[number], case.answer) for behaviour in behaviours)
    ]
    kept = agreed[:: len(agreed) // _MOST_TESTS_KEPT + 1]
    return Groups(tuple(map(tuple, groups)), len(cases), tuple(kept))


def _behaviour(program: Subject, inputs: Sequence[str], seconds: float) -> list[Execution]:
    """Run a program on the inputs. After one timeout, the longer inputs that follow count as timeouts too."""
    outcomes = program.outcomes(inputs, seconds)
    return outcomes + [Execution("TLE")] * (len(inputs) - len(outcomes))
