"""What a request over HTTP may name. Unlike a command, it gets no plug-in, no endpoint and only certain folders."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from upsolve.config import Confidence, Config
from upsolve.errors import InputError
from upsolve.judge.online.session import Sites
from upsolve.models.catalog import BUILT_IN, is_on_the_price_list
from upsolve.options import NO_CRITIC, ProblemSet, RunOptions
from upsolve.problems.contest_sets import PARTS, full_name
from upsolve.problems.datasets import DATASETS
from upsolve.registry import AIDS, CRITICS, FORMATS, PROMPT_SETS, STRATEGIES, Registry

_MOST_ENTRIES_OFFERED = 200


class Forbidden(InputError):
    pass


@dataclass(frozen=True)
class Permissions:
    config: Config
    sites: Sites
    # Symbolic links in these are resolved.
    folders: tuple[Path, ...]

    def source_for(self, named: str, site: str | None) -> str:
        """Return a set's name, an absolute path or a site's URL, which the daemon cannot read as anything else."""
        if named.lower() in DATASETS:
            return named
        for folder in self.folders:
            path = Path(os.path.realpath(folder / named))
            if any(path.is_relative_to(allowed) for allowed in self.folders) and os.path.exists(path):
                return str(path)
        if contest_set := full_name(named):
            return contest_set
        if ":" in named or (site and named.isalnum()):
            session, page = self.sites.locate(named, site)
            return session.settings.url + page
        # The message does not reveal whether the path exists elsewhere.
        where = ", ".join(map(str, self.folders)) or "it has none; start it with --folder"
        raise Forbidden(
            f"{named}: not one of the sets {', '.join([*DATASETS, *PARTS])}, nor in the daemon's folders ({where})"
        )

    def check(self, wanted: ProblemSet, options: RunOptions) -> None:
        if not STRATEGIES.is_built_in(options.strategy):
            for aid in options.strategy.split("+"):
                _check_part(aid, AIDS, "strategy", built_in(STRATEGIES))
        _check_part(options.prompt_set, PROMPT_SETS, "prompt set", [])
        if wanted.format:
            _check_part(wanted.format, FORMATS, "format", [])
        if (wanted.checker or "").startswith(("testlib", "kattis")):
            raise Forbidden("a request cannot name a checker's file; put the checker in the problem's package")
        self._check_model(options.generator)
        for critic in options.critics:
            if critic in CRITICS:
                _check_part(critic, CRITICS, "critic", [NO_CRITIC, "a model"])
            elif critic != NO_CRITIC:
                self._check_model(critic, is_critic=True)

    def _check_model(self, name: str, is_critic: bool = False) -> None:
        """Some of litellm's names hold an address, and others stand for a server on the daemon's machine."""
        if is_critic and name.rpartition("@")[2] in get_args(Confidence):
            name = name.rpartition("@")[0]
        if name not in self.models() and not is_on_the_price_list(name):
            raise Forbidden(
                f"a request cannot name the model {name!r}; use {', '.join(self.models())} or a hosted model with a "
                "listed price, or give it an alias in the daemon's upsolve.toml"
            )

    def models(self) -> list[str]:
        return list(dict.fromkeys([*BUILT_IN, *self.config.models]))

    def problems(self) -> list[str]:
        entries = [entry.name for folder in self.folders for entry in sorted(folder.glob("[!.]*"))]
        return [*DATASETS, *PARTS, *entries[:_MOST_ENTRIES_OFFERED]]


def built_in(parts: Registry) -> list[str]:
    return [name for name in parts.names() if parts.is_built_in(name)]


def _check_part(name: str, parts: Registry, kind: str, others: list[str]) -> None:
    if not parts.is_built_in(name):
        raise Forbidden(
            f"{name!r} is not a built-in {kind}, and a request cannot name a plug-in; use "
            + ", ".join([*others, *built_in(parts)])
        )
