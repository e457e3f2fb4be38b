"""A critic that is a model. A reply that is not a valid diagnosis is asked for again."""

from dataclasses import dataclass, replace

from upsolve.critic.confidence import agreement, for_one_word, for_sampling, probability_of_yes
from upsolve.critic.diagnosis import FAILURE_CLASSES, Abstention, Case, Diagnosis
from upsolve.critic.validation import checked_diagnosis
from upsolve.errors import ModelLimit, PromptNotSent
from upsolve.models.model import Journal, Message, ModelSpec, Request
from upsolve.models.prompts.fitting import fitted
from upsolve.models.prompts.history import History
from upsolve.models.prompts.reasoning import final_answer, last_object
from upsolve.models.prompts.sets import PromptSet
from upsolve.models.roles import Role
from upsolve.models.schemas import object_of, text_of
from upsolve.text import shorten

TRIES = 3
_PROBABILITY = {"type": "number", "minimum": 0, "maximum": 1}
_FIELDS = {
    "hypothesis": text_of(200),
    "fix_strategy": text_of(200),
    "failure_class": {"type": "string", "enum": list(FAILURE_CLASSES)},
    "suspect_lines": {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 999}, "maxItems": 3},
    "confidence": _PROBABILITY,
    "cause_confidence": _PROBABILITY,
}
SCHEMA = object_of(**_FIELDS)


@dataclass(frozen=True)
class ModelCritic:
    model: ModelSpec
    journal: Journal
    language_title: str
    prompts: PromptSet
    # Whether a measured confidence is about the cause, which a bench scores, and not about the fix.
    about_cause: bool = False

    @property
    def name(self) -> str:
        return self.model.label

    def diagnose(self, case: Case) -> Diagnosis | Abstention:
        try:
            return self._diagnosis_of(case)
        except ModelLimit as limit:
            return Abstention("declined", str(limit))

    def _diagnosis_of(self, case: Case) -> Diagnosis | Abstention:
        correction: list[Message] = []

        def compose(summarised: History, whole: History) -> list[Message]:
            prompt = self.prompts.render(
                "critic",
                brief=case.brief,
                language=self.language_title,
                classes=FAILURE_CLASSES,
                summarised=summarised,
                earlier=whole[:-1],
                current=whole[-1],
            )
            return [Message("user", prompt), *correction]

        for sample in range(TRIES):
            try:
                request = Request(fitted(self.model, case.history, compose), schema=SCHEMA)
            except PromptNotSent as error:
                return Abstention("outage", str(error))
            reply = self.journal.ask(self.model, request, round=case.round, role=Role.CRITIC, sample=sample)
            try:
                diagnosis = parse_diagnosis(reply.text, lines=case.code.count("\n") + 1)
            except ValueError as error:
                fault = str(error)
            else:
                return self._with_confidence(diagnosis, case, request.messages[0])
            correction[:] = [
                Message("assistant", shorten(reply.text, 600)),
                Message("user", self.prompts.render("critic_retry", fault=fault)),
            ]
        return Abstention("malformed", fault)

    def _with_confidence(self, diagnosis: Diagnosis, case: Case, prompt: Message) -> Diagnosis | Abstention:
        way = self.model.alias.confidence
        if way in ("stated", "tested"):  # a WorkingCritic supplies the second
            return diagnosis
        if way == "logprob":
            confidence = self._probability_of_yes(diagnosis, case, prompt)
        else:
            confidence = agreement(diagnosis, self._further_samples(case, prompt))
        if confidence is None:
            return Abstention("malformed", "neither yes nor no was among its likeliest tokens")
        return self.with_measured(confidence, diagnosis)

    def with_measured(self, confidence: float, diagnosis: Diagnosis) -> Diagnosis:
        if self.about_cause:
            return replace(diagnosis, cause_confidence=confidence)
        return replace(diagnosis, confidence=confidence, cause_confidence=None)

    def _probability_of_yes(self, diagnosis: Diagnosis, case: Case, prompt: Message) -> float | None:
        # The model is not shown the confidences that it stated, since it would only repeat them.
        said = Message("assistant", f"{shorten(diagnosis.hypothesis, 400)}\n{shorten(diagnosis.fix_strategy, 400)}")
        question = Message("user", self.prompts.render("critic_yes_or_no", about_cause=self.about_cause))
        request = Request((prompt, said, question), logprobs=True)
        reply = self.journal.ask(for_one_word(self.model), request, round=case.round, role=Role.CRITIC, sample=TRIES)
        return probability_of_yes(reply.logprobs)

    def _further_samples(self, case: Case, prompt: Message) -> list[Diagnosis | None]:
        model = for_sampling(self.model)
        request = Request((prompt,), schema=SCHEMA)
        samples: list[Diagnosis | None] = []
        for sample in range(TRIES, TRIES + model.alias.samples):
            reply = self.journal.ask(model, request, round=case.round, role=Role.CRITIC, sample=sample)
            try:
                samples.append(parse_diagnosis(reply.text, lines=case.code.count("\n") + 1))
            except ValueError:
                samples.append(None)
        return samples


def parse_diagnosis(text: str, lines: int) -> Diagnosis:
    """Return the diagnosis in a reply, or raise ValueError with a message that the model is shown."""
    return checked_diagnosis(last_object(final_answer(text), _FIELDS), lines)
