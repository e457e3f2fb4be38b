"""Turning bytes from people's files, and strings from programs, into tidy text."""

import codecs
import json
import logging
import re
from pathlib import Path

from upsolve.errors import InputError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]

log = logging.getLogger(__name__)


def as_utf8(data: bytes) -> bytes:
    """Test data without what editors and shells add: a byte-order mark, UTF-16, and CRLF or CR line ends."""
    if json.detect_encoding(data[:4]) == "utf-16":  # by its mark alone, since a test's bytes need not be text
        data = data.decode("utf-16", errors="replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def decode(data: bytes, name: object) -> str:
    """With LF line ends. `name` is for messages."""
    import charset_normalizer

    # Left to choose among all its encodings, it misreads many files with one accent. No text is too untidy for us.
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=9, preemptive_behaviour=False)
    # They come tidiest first, but bytes are hardly ever valid UTF-8 by accident.
    found = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if found is None:
        raise InputError(f"{name}: is not text in UTF-8, UTF-16, Windows-1252 or Windows-1251; save it as UTF-8")
    if not found.encoding.startswith("utf"):
        log.warning("%s is not UTF-8, and was read as %s", name, found.encoding)
    return str(found).replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, most_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > most_mb << 20
            if too_large:
                data = b""
            else:
                data = file.read((most_mb << 20) + 1 if not path.is_file() else -1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_large or len(data) > most_mb << 20:
        raise InputError(f"{path}: larger than the limit of {most_mb} MB")
    return data


def read_text(path: Path, most_mb: int = 16) -> str:
    return decode(read_bytes(path, most_mb), path)


def shorten(text: str, most: int) -> str:
    """Keep both ends, where the informative parts of inputs and tracebacks are."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]} …[{len(text) - 2 * half} characters cut]… {text[-half:]}"


def last_line(text: str) -> str:
    """Where a traceback says what went wrong."""
    return text.strip().rpartition("\n")[2]


def encodable(text: str) -> str:
    """JSON and programs can give half of a surrogate pair, which neither SQLite nor HTTP can carry."""
    if text.isascii():
        return text
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def unified_diff(before: str, after: str, names: tuple[str, str] | None = None, context: int = 3) -> str:
    """As `patch` and `git apply` take it. Without `names`, the hunks alone, for reading."""
    import difflib

    if names is None:
        before = f"{before.rstrip()}\n"
        after = f"{after.rstrip()}\n"
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = list(difflib.unified_diff(old, new, *(names or ("", "")), n=context))
    if not names:
        del lines[:2]  # the header
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def check_output(path: Path | None, *inputs: Path | None) -> None:
    """Before the work, so that none is lost to a file that cannot be written."""
    if path and (path.is_dir() or not path.absolute().parent.is_dir()):
        raise InputError(f"{path}: is a folder, or its folder does not exist")
    if path and path.resolve() in {other.resolve() for other in inputs if other}:
        raise InputError(f"{path}: this command reads that file; choose another")


def optional_path(path: str | Path | None) -> Path | None:
    if not path:
        return None
    return Path(path)
