"""The generator: one conversation that grows by a turn each round, which suits providers' prompt caches."""

from dataclasses import dataclass

from upsolve.generator.extraction import extract_code
from upsolve.judge.disclosure import Brief
from upsolve.models.model import Journal, Message, ModelSpec, Request, estimate_tokens
from upsolve.prompts.history import History
from upsolve.prompts.rendering import fitted, render


@dataclass(frozen=True)
class Generator:
    model: ModelSpec
    journal: Journal
    language_title: str

    def propose(self, brief: Brief, history: History, round: int) -> str:
        def compose(summarised: History, whole: History) -> list[Message]:
            task = render("task", brief=brief, language=self.language_title, summarised=summarised)
            messages = [Message("user", task)]
            for turn in whole:
                messages.append(Message("assistant", f"```{brief.language}\n{turn.code}\n```"))
                messages.append(Message("user", render("repair", turn=turn, lines=turn.code.split("\n"))))
            return messages

        signature = brief.stub[brief.stub.rfind(f"def {brief.entry_point}") :].rstrip()
        opening = f"```{brief.language}\n{signature}"
        request = Request(fitted(self.model, history, compose, reserved=estimate_tokens(opening)), opening=opening)
        reply = self.journal.ask(self.model, request, round=round, role="generator")
        return extract_code(reply.text, brief)
