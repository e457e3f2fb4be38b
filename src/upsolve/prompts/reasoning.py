"""Removing from a reply what is not meant for the reader: reasoning and end-of-text tokens."""

import re

_TAG = "(?:think|thinking|reasoning|thought)"
_END_TOKEN = re.compile(
    r"<\|(?:endoftext|im_end|eot_id|end|EOT|end_of_text|eom_id)\|>|<\uff5cend\u2581of\u2581sentence\uff5c>|<end_of_turn>"
    r"|(?:</s>|<eos>)\s*\Z"
)
# Neither a tag nor a token counts within a string literal.
_QUOTES = ("'", '"')


def final_answer(reply: str) -> str:
    reply = reply.replace("\r\n", "\n")
    for closing in reversed(list(re.finditer(rf"</{_TAG}>", reply, re.IGNORECASE))):
        if not reply.startswith(_QUOTES, closing.end()):
            reply = reply[closing.end() :]
            break
    else:
        if re.match(rf"\s*<{_TAG}>", reply, re.IGNORECASE):  # cut off while still reasoning
            return ""
    end = next((token for token in _END_TOKEN.finditer(reply) if not reply.startswith(_QUOTES, token.end())), None)
    return reply[: end.start()] if end else reply
