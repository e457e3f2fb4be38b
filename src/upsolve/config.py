"""upsolve.toml: model aliases, rate limits, languages, sites and judge settings."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from upsolve.cache import adapter_of
from upsolve.errors import InputError
from upsolve.registry import SITES, allow, allow_files_in
from upsolve.text import read_source

T = TypeVar("T")
SandboxChoice = Literal["auto", "bubblewrap", "landlock", "sandbox-exec", "limits-only"]
Confidence = Literal["stated", "logprob", "agreement", "tested"]
AGREEMENT_SAMPLES = 5
PROMPT_FILES = ("template", "repair_template", "system_prompt_file")
_SECRET = re.compile(r"(?i)(api|access|subscription).?key|secret|password|credential|authorization|(^|[_-])token$")
_NOT_PARAMETERS = frozenset(
    """model messages n stream max_tokens max_completion_tokens temperature timeout max_retries api_base base_url
    num_ctx""".split()
)


class Strict:
    """A dataclass read from a person's file, where an unknown key is most likely a typing error."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


@dataclass(frozen=True)
class ModelAlias(Strict):
    model: str
    api_base: str | None = None
    api_key_env: str | None = None
    family: str | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    max_tokens: int | None = None
    context_tokens: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    timeout: float = 600.0
    retries: int = 5
    weights: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict, hash=False)
    template: str | None = None
    repair_template: str | None = None
    system_prompt: str | None = None
    system_prompt_file: str | None = None
    confidence: Confidence = "stated"
    samples: int = AGREEMENT_SAMPLES
    works_first: bool = False

    def __post_init__(self) -> None:
        require(2 <= self.samples <= 50, "samples must be from 2 to 50")
        require(not (self.system_prompt and self.system_prompt_file), "give system_prompt or system_prompt_file")
        require(
            not re.fullmatch(r"\S+\.\w{2,6}", self.system_prompt or ""),
            "system_prompt is the text itself; name a file in system_prompt_file",
        )
        require(
            (self.input_price is None) == (self.output_price is None),
            "give both input_price and output_price",
        )
        for name in ("temperature", "input_price", "output_price", "retries"):
            require((getattr(self, name) or 0) >= 0, f"{name} cannot be negative")
        for name in ("max_tokens", "context_tokens", "timeout"):
            require(getattr(self, name) is None or getattr(self, name) > 0, f"{name} must be above zero")
        # Settings are stored in the trace, so they must not be able to hold a key.
        require(
            not set("@?") & set(self.api_base or ""),
            "api_base cannot hold credentials or a query; name the key's variable in api_key_env",
        )
        require(
            self.api_key_env is None or self.api_key_env.isidentifier(),
            "api_key_env is the name of an environment variable, not the key",
        )
        for name in _names_in(self.parameters):
            require(not _SECRET.search(name), f"parameters cannot hold {name}; name the key's variable in api_key_env")
        for name in self.parameters:
            require(name not in _NOT_PARAMETERS, f"{name} cannot be among the parameters: Upsolve or the alias sets it")


def with_files_in(folder: Path, aliases: dict[str, ModelAlias]) -> dict[str, ModelAlias]:
    """Make each alias's prompt files relative to the folder of the file that declares it."""
    located = {}
    for name, alias in aliases.items():
        files: dict[str, Any] = {key: getattr(alias, key) for key in PROMPT_FILES if getattr(alias, key)}
        files = {key: str(folder / Path(file).expanduser()) for key, file in files.items()}
        located[name] = replace(alias, **files)
    return located


def _names_in(table: dict[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        yield name
        if isinstance(value, dict):
            yield from _names_in(value)


@dataclass(frozen=True)
class Language(Strict):
    """Without `source` and `run`, this changes only the given fields of the built-in language of its name."""

    source: str = ""
    run: tuple[str, ...] = ()
    standard: str | None = None
    include: tuple[str, ...] = ()
    compile: tuple[str, ...] = ()
    title: str = ""
    aliases: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    install: str = ""
    empty_program: str = ""
    readable: tuple[str, ...] = ()
    locate: tuple[str, ...] = ()
    header: str | None = None
    rare_guards: tuple[str, ...] = ()
    rare_names: str | None = None
    linker: str | None = None
    sanitize: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    debug: tuple[str, ...] = ()
    second_try: tuple[str, ...] = ()
    main_class: bool = False
    reserves_address_space: bool = False
    extra_memory_mb: int = 0
    out_of_memory: str | None = None
    stack_overflow: str | None = None
    drivers: tuple[str, ...] = ()
    # These three are read from built-in languages only.
    syntax: str | None = None
    sign: str | None = None
    site_labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(Path(self.source).name == self.source, "source is a file name without a folder")
        require(
            bool(re.fullmatch(r"(?i)(c|gnu)(\+\+)?\d\w", self.standard or "c17")), "standard looks like c++23 or c11"
        )


@dataclass(frozen=True)
class JudgeSettings(Strict):
    sandbox: SandboxChoice = "auto"
    python_packages: tuple[str, ...] = ("numpy", "scipy", "sympy", "mpmath", "sortedcontainers")
    # Java projects need JUnit's console launcher, and a repository that Maven can work from offline.
    junit: str = "/usr/share/java/junit-platform-console-standalone.jar"
    maven_repository: str = "~/.m2/repository"


@dataclass(frozen=True)
class RateLimit(Strict):
    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    concurrent: int | None = None

    def __post_init__(self) -> None:
        require(all(value is None or value > 0 for value in vars(self).values()), "limits must be above zero")


@dataclass(frozen=True)
class SiteSettings(Strict):
    """A setting that is left out takes the usual value for the kind of site."""

    kind: str | None = None
    url: str = ""
    driver: Literal["playwright", "selenium"] = "playwright"
    browser: str | None = None
    attach: str | None = None
    profile: str | None = None
    headless: bool | None = None
    interval: float = 20.0
    poll_seconds: float = 2.0
    queue_seconds: float = 1800.0
    person_seconds: float = 600.0
    captcha_seconds: float = 5.0
    username_env: str | None = None
    password_env: str | None = None
    languages: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for address in filter(None, (self.url, self.attach)):
            require(bool(re.fullmatch(r"https?://[^/@?#\s]+/?", address)), "an address looks like https://host:port")
        times = (self.interval, self.poll_seconds, self.queue_seconds, self.person_seconds, self.captcha_seconds)
        require(min(times) >= 0, "a time is negative")


@dataclass(frozen=True)
class Config(Strict):
    data: str | None = None
    # The parts in these Python files may be used, whoever names them.
    load: tuple[str, ...] = ()
    models: dict[str, ModelAlias] = field(default_factory=dict)
    languages: dict[str, Language] = field(default_factory=dict)
    judge: JudgeSettings = JudgeSettings()
    sites: dict[str, SiteSettings] = field(default_factory=dict)
    rate_limits: dict[str, RateLimit] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, site in self.sites.items():
            require(bool(re.fullmatch(r"[\w-]+", name)) and name != "local", f"{name!r} cannot be a site's name")
            require(name in SITES or bool(site.kind and site.url), f"sites.{name} needs a kind and a url")
            if (site.kind or name) not in SITES:
                raise ValueError(f"sites.{name}.kind should be one of {', '.join(SITES.names())}, or FILE.py:NAME")

    @property
    def data_folder(self) -> Path | None:
        folder = os.environ.get("UPSOLVE_DATA") or self.data
        if folder:
            return Path(folder).expanduser()
        return None


def load_config() -> Config:
    """Read the file that UPSOLVE_CONFIG names, or else ./upsolve.toml if there is one."""
    named = os.environ.get("UPSOLVE_CONFIG")
    path = Path(named or "upsolve.toml")
    if not named and not path.exists():
        return Config()
    config = validated(Config, read_toml(path), path)
    try:
        allow(config.load, path.parent)
        allow_files_in([site.kind for site in config.sites.values() if site.kind], path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    languages = {
        name: replace(one, include=tuple(os.path.abspath(path.parent / Path(it).expanduser()) for it in one.include))
        for name, one in config.languages.items()
    }
    return replace(config, models=with_files_in(path.parent, config.models), languages=languages)


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_source(path, most_mb=1))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None


def validated(shape: type[T], value: object, path: Path, *key: str) -> T:
    """Check the value that the file holds under `key`. An error names the place, and never quotes the value."""
    from pydantic import ValidationError

    try:
        checked: T = adapter_of(shape).validate_python(value)
        return checked
    except ValidationError as error:
        first = error.errors()[0]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "unexpected_keyword_argument":
        cause = "no such setting"
    place = ".".join(map(str, (*key, *first["loc"])))
    raise InputError(": ".join(filter(None, (str(path), place, cause))))


def write_starter(path: Path) -> Path:
    """Write a starter file, and overwrite nothing. If `path` is a folder, the file is its upsolve.toml."""
    if path.is_dir():
        path /= "upsolve.toml"
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(Path(__file__).with_name("starter.toml").read_text(encoding="utf-8"))
    except FileExistsError:
        raise InputError(f"{path}: exists already, and was left alone") from None
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path}: its folder does not exist") from None
    return path
