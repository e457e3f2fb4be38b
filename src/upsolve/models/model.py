"""What passes between Upsolve and a model."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Protocol

from upsolve.config import AGREEMENT_SAMPLES, ModelAlias
from upsolve.errors import ProviderError
from upsolve.models.failures import Cause
from upsolve.models.own_prompts import OwnPrompts
from upsolve.models.redaction import withheld
from upsolve.models.roles import Role

Logprobs = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class ModelSpec:
    """A model with every setting decided, so that a stored run can go on without the config file."""

    name: str
    family: str
    temperature: float
    max_tokens: int
    context_tokens: int
    alias: ModelAlias
    note: str | None = None
    provider: str = "local"
    built_in: bool = False
    # None where repairs are written at `temperature` too.
    repair_temperature: float | None = None
    # Neither the user nor litellm's list gave the context, so the server is still to be asked.
    context_assumed: bool = False
    prompts: OwnPrompts | None = None
    # A hash of OPENAI_API_BASE or its like, or of a file of weights; empty for none, and None if it was not recorded.
    surroundings: str | None = None

    @property
    def embedded(self) -> bool:
        return self.alias.model == "local"

    @property
    def works_first(self) -> bool:
        """Tell whether, as a critic, it writes a program of its own before it gives advice."""
        return self.alias.works_first or self.alias.confidence == "tested"

    @property
    def identity(self) -> str:
        """Describe the settings that can change a reply. Recorded calls are found by a hash of this text."""
        alias = self.alias
        parts = (alias.model, alias.api_base, alias.weights, alias.reasoning_effort, self.temperature, self.max_tokens)
        return repr((*parts, withheld(alias.parameters)) if alias.parameters else parts)

    @property
    def identity_here(self) -> str:
        """Return the identity, together with what its name stands for on this machine."""
        return self.identity + (self.surroundings or "")

    def is_like(self, other: "ModelSpec") -> bool:
        """Whether the two are one model, apart from sampling. Outcomes carry over only between such models."""
        ours, theirs = (replace(model, temperature=0.0, max_tokens=0).identity for model in (self, other))
        is_known = self.surroundings is not None and other.surroundings is not None
        return ours == theirs and not (is_known and self.surroundings != other.surroundings)

    @property
    def as_stored(self) -> "ModelSpec":
        return replace(self, alias=replace(self.alias, parameters=withheld(self.alias.parameters)))

    @property
    def label(self) -> str:
        """Name the model for reports and calibration, in a way that tells weights and prompts apart."""
        way = ""
        if self.alias.confidence != "stated":
            way = f"@{self.alias.confidence}"
        if self.alias.confidence == "agreement" and self.alias.samples != AGREEMENT_SAMPLES:
            way += f" of {self.alias.samples}"
        return f"{self.name}{way}{self._details}"

    @property
    def author(self) -> str:
        """Return the label without the way to a confidence, so that each way scores the same diagnosis."""
        return f"{self.name}{self._details}"

    @property
    def system_prompt(self) -> str:
        if self.prompts:
            return self.prompts.system
        return ""

    @property
    def _details(self) -> str:
        details = []
        if self.built_in or self.name == "local":
            details.append(str(self.alias.weights))
        if self.prompts:
            details.append(f"prompt {self.prompts.version}")
        if details:
            return f" ({', '.join(details)})"
        return ""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    seed: int = 0
    schema: dict[str, Any] | None = None
    # The start of the one code block that is wanted. An embedded model goes on from it and stops at its end.
    opening: str = ""
    # Ask for the likeliest first tokens too.
    logprobs: bool = False
    # The reply is likely to copy much of the prompt. That changes only how fast an embedded model writes it.
    copies: bool = False

    def as_json(self) -> str:
        """A recorded call is known by the hash of this, so a field that is newer than some is left out unless set."""
        fields = asdict(self)
        del fields["copies"]
        if not self.logprobs:
            del fields["logprobs"]
        return json.dumps(fields)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.seconds + other.seconds,
        )


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str = "stop"
    usage: Usage = Usage()
    served_by: str = ""
    sent: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # The likeliest first tokens with their log-probabilities, where they were asked for and given.
    logprobs: Logprobs = ()
    # The provider's mark for the weights and the set-up that served it.
    system_fingerprint: str | None = None


class NoReply(ProviderError):
    """A call that failed, after as many tries as could help."""

    def __init__(self, message: str, cause: Cause = "passing") -> None:
        super().__init__(message)
        self.cause = cause


# It is told what a call has used so far, and the most that its try in flight can use.
Meter = Callable[[Usage, Usage], None]


class Journal(Protocol):
    """A journal makes each model call once: a call that is already in the trace is read back."""

    def ask(self, model: ModelSpec, request: Request, *, round: int, role: Role, sample: int = 0) -> Reply: ...


def text_of_message(message: Mapping[str, Any]) -> str:
    """Return what a chat message says. Its content may be a list of parts, and each tool call follows as JSON."""
    content = message.get("content") or ""
    if not isinstance(content, str):
        parts = (part for part in content if part.get("type") not in ("thinking", "reasoning"))
        content = "".join(part.get("text") or "" for part in parts)
    calls = (json.dumps(call.get("function", call)) for call in message.get("tool_calls") or ())
    return "\n".join([content, *calls])


def estimate_tokens(text: str) -> int:
    """Guess high, without a tokenizer. Several tokenizers spend a whole token on each digit."""
    digits = sum(map(text.count, "0123456789"))
    return (len(text.encode(errors="replace")) - digits) // 3 + digits * 2 + 8
