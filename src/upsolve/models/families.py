"""A model's lineage, whoever hosts it."""

import re

# Order matters: a distilled or tuned model names its teacher and its base, and the base decides.
_FAMILIES = (
    ("qwen", r"qwen|qwq"),
    ("llama", r"(?<!o)llama"),
    ("deepseek", r"deepseek"),
    ("mistral", r"mistral|mixtral|codestral|devstral|magistral|ministral"),
    ("claude", r"claude"),
    ("gemini", r"gemini|gemma"),
    ("gpt", r"gpt(?!q)|codex|^o\d"),
    ("smollm", r"smollm"),
    ("phi", r"\bphi"),
    ("grok", r"grok"),
    ("kimi", r"kimi"),
    ("glm", r"glm"),
    ("granite", r"granite"),
    ("starcoder", r"starcoder"),
    ("command", r"command-"),
    ("nova", r"\bnova-"),
)


def family_of(model: str) -> str:
    """A model that no pattern knows is a family of its own."""
    name = model.lower().rstrip("/").rpartition("/")[2]
    return next((family for family, pattern in _FAMILIES if re.search(pattern, name)), name)
