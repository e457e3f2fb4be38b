"""The evidence on whether a patch passes the hidden tests: how it and its rivals behave on further inputs."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from upsolve.critic.search.checks import Check
from upsolve.critic.search.searching import Searched
from upsolve.critic.search.trying import TIME_LIMITS, Tester, time_limit
from upsolve.judge.probes.chance import Behaviour, Signs, agreement, behaviour_in, further_inputs, variety
from upsolve.judge.probes.variants.batch import Trial

REJECTED_PATCHES = "rejected patches"


def behaviours_of(
    tester: Tester, code: str, programs: Sequence[str], checks: Sequence[Check], searched: Searched
) -> list[Behaviour]:
    further = [Check(Trial(text), None) for text in further_inputs(tester.probes)]
    seconds = min(time_limit(checks, searched.baseline), TIME_LIMITS[1])
    return list(map(behaviour_in, tester.run(code, programs, further, seconds)))


def signs_of(
    searched: Searched, behaviours: Sequence[Behaviour], original: Behaviour, expected: Sequence[str]
) -> list[Signs]:
    """Return the evidence on each patch. `expected` holds the values that the checks expect."""
    groups = Counter(behaviours)
    greatest_variety = max(map(variety, (original, *groups)))
    return [
        {
            "length of the expected values": math.log1p(sum(len(text.strip()) for text in expected)),
            "the original crashed": float(any(execution.answer is None for execution in searched.baseline)),
            "rival behaviours": math.log(len(groups)),
            "share of patches alike": groups[behaviour] / len(behaviours),
            "agreement with rivals": fmean(agreement(behaviour, other) for other in groups),
            "agreement with the original": agreement(behaviour, original),
            "crashes": behaviour.count(None) / max(1, len(behaviour)),
            "variety": math.log(variety(behaviour)),
            "lost variety": math.log(variety(behaviour) / greatest_variety),
            "two edits": float(len(patch.changes) > 1),
        }
        for patch, behaviour in zip(searched.patches, behaviours, strict=True)
    ]


def signs_after(rejected_patches: int) -> Signs:
    """Each patch that fitted the examples and was still wrong shows how little they pin down."""
    return {REJECTED_PATCHES: math.log1p(rejected_patches)}
