"""What the engine has to know of a GGUF file before it loads it."""

import json
import re
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from upsolve.cache import cache_folder, digest, staged
from upsolve.errors import InputError

_KNOWN_FAMILIES = {("llama", "smollm"), ("smollm3", "smaug-bpe"), ("granite", "refact")}
_KNOWN_PARTS = {
    *("token_embd", "output_norm", "output"),
    *("attn_norm", "attn_q", "attn_k", "attn_v", "attn_output"),
    *("ffn_norm", "ffn_gate", "ffn_up", "ffn_down"),
}
_MARKS_FOR_TRAINING = re.compile(r"\{%-? *(end)?generation *-?%\}")
_FIXED_DAY = datetime(2025, 1, 1)
_CLOCK_CALL = re.compile(r"""strftime_now\(\s*(?P<quote>['"])(?P<format>.*?)(?P=quote)\s*\)""")
# llama.cpp gives every template these, set to today.
_CLOCK_VARIABLES = {"date_string": "%d %b %Y", "datetime": "%b %d %Y"}


@dataclass(frozen=True)
class ModelFile:
    path: str
    # A hash that changes when the file does.
    key: str
    size: int
    weight_count: int
    # The keys and values that each token of a prompt or reply holds while it is worked on.
    numbers_per_token: int
    # Whether the model is built and tokenized as SmolLM2, SmolLM3 or Granite 3 is.
    of_known_family: bool
    chat_template: str


def describe(path: Path) -> ModelFile:
    """Return the file's facts. They are cached, since reading past the vocabulary to reach them takes seconds."""
    status = path.stat()
    key = digest(str(path.resolve()), str(status.st_size), str(status.st_mtime_ns), *ModelFile.__dataclass_fields__)
    kept = cache_folder("models") / f"{key[:24]}.json"
    if not kept.exists():
        with staged(kept) as draft:
            draft.write_text(json.dumps(asdict(_read(path.resolve(), key))))
    return ModelFile(**json.loads(kept.read_text()))


def _read(path: Path, key: str) -> ModelFile:
    import gguf

    try:
        reader = gguf.GGUFReader(path)
    except (ValueError, IndexError) as error:
        raise InputError(f"the local model {path} did not start: it is not a whole GGUF file ({error})") from None

    def field(name: str, default: Any) -> Any:
        if name in reader.fields:
            return reader.fields[name].contents()
        return default

    def number(name: str, default: int) -> int:
        value = field(f"{field('general.architecture', '')}.{name}", default)
        return int(max(value) if isinstance(value, list) else value)  # some give one for each layer

    heads = max(1, number("attention.head_count", 1))
    head_width = number("attention.key_length", number("embedding_length", 0) // heads)
    family = (field("general.architecture", ""), field("tokenizer.ggml.pre", ""))
    parts = {tensor.name.removesuffix(".weight").rpartition(".")[2] for tensor in reader.tensors}
    return ModelFile(
        path=str(path),
        key=key,
        size=path.stat().st_size,
        weight_count=sum(int(tensor.n_elements) for tensor in reader.tensors),
        numbers_per_token=2 * number("block_count", 0) * number("attention.head_count_kv", heads) * head_width,
        of_known_family=(
            family in _KNOWN_FAMILIES
            and parts <= _KNOWN_PARTS
            and not field(f"{family[0]}.rope.scaling.factor", None)
            and "tokenizer.chat_template" in reader.fields
        ),
        chat_template=field("tokenizer.chat_template", ""),
    )


def as_served(template: str) -> str:
    """Return a chat template that asks for no reasoning, for which a processor is too slow, and reads no clock."""
    if "enable_thinking" in template:
        template = f"{{% set enable_thinking = false %}}{template}"
    return _without_clock(_MARKS_FOR_TRAINING.sub("", template))


def _without_clock(template: str) -> str:
    """Granite's and Llama's chat templates put today's date in the prompt, which would change results by the day."""
    template = _CLOCK_CALL.sub(lambda call: json.dumps(_FIXED_DAY.strftime(call["format"])), template)
    for name, format in _CLOCK_VARIABLES.items():
        if name in template:
            template = f'{{% set {name} = "{_FIXED_DAY.strftime(format)}" %}}{template}'
    return template
