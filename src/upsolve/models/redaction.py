"""Keeping keys out of text that is stored or shown: providers quote them back in errors."""

import os
import re

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]{1,200}(?=@)|(?<=[?&]key=)[^&\s'\"]+")
# Shorter values are placeholders such as "none" or "EMPTY", and replacing those would damage replies.
_SHORTEST_KEY = 12


def without_keys(text: str, key_variable: str | None = None) -> str:
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_KEY and (name == key_variable or _SECRET_NAME.search(name)):
            text = text.replace(value.strip(), "[redacted]")
    return text


def without_credentials(error: str, key_variable: str | None = None) -> str:
    return _URL_CREDENTIALS.sub("[redacted]", without_keys(error, key_variable))
