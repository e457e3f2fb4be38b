"""The critic `search`: find the patches that pass every check, and offer the likeliest that has not been refuted."""

from collections.abc import Sequence
from dataclasses import dataclass

from upsolve.critic.diagnosis import Abstention, Case, Diagnosis
from upsolve.critic.function_critic import CriticFactory
from upsolve.critic.search.checks import Check, checks_for
from upsolve.critic.search.searching import Patch, search
from upsolve.critic.search.signs import behaviours_of, signs_after, signs_of
from upsolve.critic.search.trying import Tester
from upsolve.critic.search.wording import wording_of
from upsolve.judge.probes.challenging import Challenger, passes
from upsolve.judge.probes.chance import Signs, chance_from
from upsolve.judge.probes.probes import Probes
from upsolve.judge.probes.variants.running import can_run_variants
from upsolve.models.prompts.history import History
from upsolve.problems.answers import answers_to
from upsolve.problems.problem import Program
from upsolve.text import counted

_LONGEST_SOURCE = 64_000
_MOST_PATCHES_CONFIRMED = 5
_MOST_STRESS_TESTS = 4


@dataclass(frozen=True)
class Offer:
    patch: Patch
    signs: Signs

    @property
    def chance(self) -> float:
        return chance_from(self.signs, "patch")


@dataclass(frozen=True)
class SearchCritic:
    probes: Probes | None

    def diagnose(self, case: Case) -> Diagnosis | Abstention:
        probes = self.probes
        if probes is None or not can_run_variants(probes, case.brief.language):
            return Abstention("declined", "it edits only single programs in Python, C, C++ or Java, with no interactor")
        if len(case.code) > _LONGEST_SOURCE:
            return Abstention("declined", f"the program is longer than {_LONGEST_SOURCE:,} characters")
        if all(failure.doubtful for failure in case.feedback.failures):
            return Abstention("declined", "the output may be another right one")
        checks = checks_for(case, probes)
        code = _program_to_edit(case.history)
        tester = Tester(probes, case.brief.language, sanitized=_needs_sanitizers(case))
        for _ in range(_MOST_STRESS_TESTS):
            likeliest = sorted(offers_for(tester, code, checks, case.history), key=lambda one: -one.chance)
            confirmed = (one for one in likeliest[:_MOST_PATCHES_CONFIRMED] if _is_confirmed(one.patch, case, probes))
            offer = next(confirmed, None)
            if offer is None:
                break
            counterexample = case.stress and case.stress(offer.patch.code)
            if not counterexample:
                return _diagnosis_from(offer, replaces_a_patch=code != case.code)
            checks.append(Check.of(counterexample))
        if not tester.tried:
            return Abstention("declined", "it was shown no test that the program fails, or found nothing to edit")
        return Abstention(
            "declined", f"it tried {counted(tester.tried, 'edit')}, and none that is left passes every check"
        )


def offers_for(tester: Tester, code: str, checks: Sequence[Check], history: History) -> list[Offer]:
    """Return the plainest patch of each group that behaves alike, unless the judge has rejected one of the group."""
    if not checks:
        return []
    searched = search(tester, code, checks)
    if not searched.patches:
        return []
    programs = [patch.code for patch in searched.patches]
    original, *behaviours = behaviours_of(tester, code, [code, *programs], checks, searched)
    expected = [check.expected_text(tester.probes.problem) for check in checks]
    signs = signs_of(searched, behaviours, original, expected)
    rejections = signs_after(sum(turn.patch is not None for turn in history[:-1]))
    groups: dict[object, list[Offer]] = {}
    for patch, behaviour, its_signs in zip(searched.patches, behaviours, signs, strict=True):
        # If the further inputs do not even tell a patch from the original, they cannot group it with others.
        key = patch.code if behaviour == original else behaviour
        groups.setdefault(key, []).append(Offer(patch, its_signs | rejections))
    judged = {turn.code for turn in history}
    return [group[0] for group in groups.values() if judged.isdisjoint(offer.patch.code for offer in group)]


def _program_to_edit(history: History) -> str:
    """Go back past the patches that failed, so that wrong edits do not pile up."""
    position = len(history) - 1
    while position and history[position - 1].patch == history[position].code:
        position -= 1
    return history[position].code


def _needs_sanitizers(case: Case) -> bool:
    return any(failure.cause == "undefined-behaviour" for turn in case.history for failure in turn.feedback.failures)


def _is_confirmed(patch: Patch, case: Case, probes: Probes) -> bool:
    """Variants share a process or a build, so a patch is run once more on its own, as the judge would run it."""
    challenger = Challenger(probes, answers_to(probes.problem))
    return passes(challenger.on_known_tests(Program(patch.code, case.brief.language), case.counterexamples))


def _diagnosis_from(offer: Offer, replaces_a_patch: bool) -> Diagnosis:
    changes = offer.patch.changes
    wordings = list(map(wording_of, changes))
    hypothesis = ", and ".join(wording.fault for wording in wordings)
    if replaces_a_patch:
        hypothesis = f"the last patch was wrong; in the program before it, {hypothesis}"
    remedy = "; then ".join(wording.remedy for wording in wordings)
    return Diagnosis(
        hypothesis=f"{hypothesis[0].upper()}{hypothesis[1:]}.",
        fix_strategy=f"{remedy[0].upper()}{remedy[1:]}.",
        failure_class=changes[0].edit.kind.failure_class,
        suspect_lines=tuple(dict.fromkeys(wording.line for wording in wordings)),
        confidence=round(offer.chance, 4),
        patch=offer.patch.code,
    )


CRITIC = CriticFactory(lambda fit, probes: SearchCritic(probes).diagnose)
