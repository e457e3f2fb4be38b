"""A problem's folder, looked into without regard to letter case and without leaving it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from upsolve.errors import InputError
from upsolve.problems.problem import Program
from upsolve.problems.statements import SUFFIXES, read_statement
from upsolve.text import read_bytes, read_text

_DEEPEST = 16
_LANGUAGES = {
    **dict.fromkeys((".cpp", ".cc", ".cxx"), "cpp"),
    ".py": "python",
    ".c": "c",
    ".java": "java",
    ".rs": "rust",
    ".js": "javascript",
}


def entries(folder: Path | None) -> list[Path]:
    """In natural order (2 before 10), without what operating systems leave behind."""
    if folder is None or not folder.is_dir():
        return []
    kept = (path for path in folder.iterdir() if not path.name.startswith(".") and path.name != "__MACOSX")
    return sorted(kept, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name.lower()))


@dataclass(frozen=True)
class Package:
    root: Path
    name: str

    def find(self, *candidates: str) -> Path | None:
        """The first of these relative paths that exists."""
        for candidate in candidates:
            path: Path | None = self.root
            for part in candidate.replace("\\", "/").split("/"):
                path = _child(path, part) if path and path.is_dir() else None
            if path:
                return self.checked(path)
        return None

    def checked(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise InputError(f"{path}: leads outside the problem's folder")
        return path

    def data(self, file: Path | bytes) -> Path | bytes:
        """A test file, or the one that it stands for: without links, Git writes a link's target as its text."""
        if isinstance(file, bytes):
            return file
        if self.checked(file).stat().st_size < 256:
            text = read_text(file).strip()
            if re.fullmatch(r"\.\./[\w./-]+", text) and text.lower().endswith(file.suffix.lower()):
                return self.find(f"{file.parent.relative_to(self.root)}/{text}") or file
        return file

    def files(self, folder: Path | None, depth: int = 0) -> Iterator[Path]:
        if depth > _DEEPEST:
            raise InputError(f"{folder}: folders are nested more than {_DEEPEST} deep")
        for path in entries(folder):
            if not path.is_dir():
                yield path
            elif not path.is_symlink() or not path.parent.resolve().is_relative_to(path.resolve()):
                yield from self.files(self.checked(path), depth + 1)

    def test_pairs(self, folder: Path | None, answer_optional: bool = False) -> list[tuple[Path, Path | bytes]]:
        by_name = {(path.parent, path.name.lower()): path for path in self.files(folder)}
        pairs: list[tuple[Path, Path | bytes]] = []
        for (parent, name), path in by_name.items():
            stem, _, suffix = name.rpartition(".")
            if suffix == "ans" and (parent, f"{stem}.in") not in by_name:
                raise InputError(f"{path}: no {path.stem}.in beside it")
            if suffix != "in":
                continue
            answer = by_name.get((parent, f"{stem}.ans")) or by_name.get((parent, f"{stem}.out"))
            if answer is None and not answer_optional:
                raise InputError(f"{path}: no {path.stem}.ans or {path.stem}.out beside it")
            pairs.append((path, answer or b""))
        return pairs

    def statement(self, *stems: str) -> str:
        path = self.find(*(stem + suffix for stem in stems for suffix in SUFFIXES))
        return read_statement(path) if path else ""

    def program(self, candidates: Iterable[Path]) -> Program | None:
        """The first in a built-in language, C++ first since limits are set for it."""
        known = [path for path in candidates if path.is_file() and path.suffix.lower() in _LANGUAGES]
        path = min(known, key=lambda path: _LANGUAGES[path.suffix.lower()] != "cpp", default=None)
        return Program(read_text(self.checked(path)), _LANGUAGES[path.suffix.lower()]) if path else None

    def sources(self, paths: Iterable[Path]) -> dict[str, bytes]:
        return {path.name: read_bytes(self.checked(path), most_mb=16) for path in paths}


def _child(folder: Path, name: str) -> Path | None:
    if (folder / name).exists():
        return folder / name
    return next((path for path in folder.iterdir() if path.name.lower() == name.lower()), None)
