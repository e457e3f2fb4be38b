"""The generator: asks for a first attempt or a repair, and takes the program from the reply."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from upsolve.generator.extraction import extract_code
from upsolve.judge.disclosure import Brief
from upsolve.models.model import Journal, Message, ModelSpec, Request, estimate_tokens
from upsolve.models.prompts.fitting import fitted
from upsolve.models.prompts.history import History, Turn
from upsolve.models.prompts.sets import PromptSet
from upsolve.models.roles import Role
from upsolve.problems.languages import syntax_of

Style = Literal["minimal", "explain", "cot", "small-edit"]
_DOCSTRING = re.compile(r"(\"\"\"|''').*?\1", re.DOTALL)


@dataclass(frozen=True)
class Generator:
    model: ModelSpec
    journal: Journal
    language_title: str
    prompts: PromptSet
    # Repair in one growing conversation, as the classic prompts do, whatever the prompt set.
    converses: bool = False

    def at(self, temperature: float) -> "Generator":
        return replace(self, model=replace(self.model, temperature=temperature))

    def propose(
        self,
        brief: Brief,
        history: History,
        round: int,
        *,
        plan: str = "",
        style: Style = "minimal",
        role: Role = Role.GENERATOR,
        sample: int = 0,
        review: tuple[str, str] | None = None,
    ) -> str:
        """Ask for the next program. `review` is a draft that was never judged, with a tester's report on it."""
        brief = replace(brief, language=syntax_of(brief.language))
        restart = max((index + 1 for index, turn in enumerate(history) if turn.plan), default=0)
        if restart:
            plan = history[restart - 1].plan
        before_plan = history[max(0, restart - 8) : restart]

        def task(summarised: History) -> str:
            return self.prompts.render(
                "task",
                brief=brief,
                language=self.language_title,
                summarised=before_plan + summarised,
                plan=plan,
                brute_force=role is Role.BRUTE_FORCE,
            )

        def exchange(code: str, response: str) -> Sequence[Message]:
            return Message("assistant", f"```{brief.language}\n{code}\n```"), Message("user", response)

        def conversation(summarised: History, whole: History) -> list[Message]:
            messages = [Message("user", task(summarised))]
            for turn in whole:
                messages += exchange(turn.code, _response_to(turn, style, brief.language, self.prompts))
            if review:
                messages += exchange(review[0], self.prompts.render("revision", report=review[1]))
            return messages

        def fresh_prompt(summarised: History, whole: History) -> list[Message]:
            *earlier, last = summarised + whole
            failure = self.prompts.render(
                "fresh_repair",
                **_repair_values(last, style, brief.language),
                earlier=earlier,
                shows_code=self._shows_code(last),
            )
            # The task comes first and unchanged, so that a cache of the first attempt's prompt serves again.
            return [Message("user", f"{task(())}\n\n{failure}")]

        afresh = self.prompts.compact and not self.converses and style == "minimal"
        if afresh and history[restart:]:
            compose = fresh_prompt
        else:
            compose = conversation
        # A reply that is to explain first cannot begin with its code.
        if history and style in ("explain", "cot"):
            opening = ""
        else:
            opening = self._opening(brief, style)
        messages = fitted(self.model, history[restart:], compose, reserved=estimate_tokens(opening))
        request = Request(messages, opening=opening, copies=any(message.role == "assistant" for message in messages))
        reply = self.journal.ask(self.model, request, round=round, role=role, sample=sample)
        return extract_code(reply.text, brief)

    def _shows_code(self, turn: Turn) -> bool:
        """A small model copies a wrong program that it is shown, unless an error message says what to change."""
        if turn.repeat:
            return False
        return not self.model.embedded or turn.feedback.status in ("CE", "RE")

    def _opening(self, brief: Brief, style: Style) -> str:
        fence = f"```{brief.language}\n"
        if style == "small-edit" or not brief.stub:  # an edit keeps its author's signature, not ours
            return fence
        head = brief.stub[brief.stub.rfind(f"def {brief.entry_point}") :].rstrip()
        if self.prompts.compact:
            # A small model copies a docstring out unless there is one already, and this one is quicker to read.
            head = _DOCSTRING.sub('"""As above."""', head, count=1)
        return fence + head


@functools.lru_cache(maxsize=1024)
def _response_to(turn: Turn, style: Style, language: str, prompts: PromptSet) -> str:
    """Render the feedback on a turn. It is cached, since every later round's conversation holds it again."""
    return prompts.render("repair", **_repair_values(turn, style, language), earlier=(), shows_code=False)


def _repair_values(turn: Turn, style: Style, language: str) -> dict[str, object]:
    return {"turn": turn, "lines": turn.code.split("\n"), "style": style, "language": language}
