"""A version for each role's prompt. What was learnt or paid for with a prompt holds while that prompt is unchanged."""

import functools
import json
from collections.abc import Iterable, Mapping

import jinja2
import jinja2.meta

from upsolve.cache import digest
from upsolve.errors import InputError
from upsolve.models.model import ModelSpec
from upsolve.models.prompts.sets import PromptSet, templates_of
from upsolve.models.roles import Role

Versions = Mapping[Role, str]

# Each role's templates. The templates that these import count too.
_TEMPLATES = {
    Role.GENERATOR: ("task", "repair", "growth", "recalled"),
    Role.CRITIC: ("critic", "critic_retry"),
    Role.CONFIDENCE: ("critic_yes_or_no",),
    Role.OWN_PROGRAM: ("own_program",),
    Role.ANALYST: ("analyst",),
    Role.TESTER: ("tester",),
    Role.REVISER: ("task", "revision"),
    Role.DEBUGGER: ("debugger", "blocks"),
    Role.BRUTE_FORCE: ("task", "repair"),
    Role.INPUT_GENERATOR: ("inputs",),
    Role.READER: ("reader",),
    Role.VALIDATOR: ("validator",),
    Role.CHECKER: ("checker",),
    Role.CANDIDATE: ("task", "repair"),
    Role.PLANNER: ("project/planner",),
    Role.CODER: ("project/coder", "project/standalone"),
    Role.ASSESSOR: ("project/assessor", "project/coverage"),
    Role.REPAIRER: ("project/repairer", "project/patcher"),
    Role.SPECIFIER: ("project/requirements", "project/scenarios"),
}


def roles_of_critic(model: ModelSpec) -> list[Role]:
    roles = [Role.CRITIC]
    if model.alias.confidence == "logprob":
        roles.append(Role.CONFIDENCE)
    if model.works_first:
        roles.append(Role.OWN_PROGRAM)
    return roles


def versions_of(prompts: PromptSet, roles: Iterable[Role]) -> dict[Role, str]:
    versions = {}
    for role in roles:
        names = list(_TEMPLATES[role])
        if prompts.compact and "repair" in names:
            names.append("fresh_repair")
        sources: dict[str, str] = {}
        for name in names:
            _add_with_imports(templates_of(prompts), f"{name}.jinja", sources)
        versions[role] = digest(*sources.values())[:12]
    return versions


def _add_with_imports(templates: jinja2.Environment, name: str, sources: dict[str, str]) -> None:
    if name in sources:
        return
    assert templates.loader is not None
    try:
        sources[name], path, _ = templates.loader.get_source(templates, name)
        imported = _imported_by(templates, sources[name], path)
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{error.filename} line {error.lineno}: {error.message}") from None
    except (jinja2.TemplateNotFound, UnicodeDecodeError) as error:
        raise InputError(f"the template {name} cannot be read: {error}") from None
    for other in imported:
        _add_with_imports(templates, other, sources)


@functools.lru_cache(maxsize=256)  # every run of a study asks, and parsing is slow
def _imported_by(templates: jinja2.Environment, source: str, path: str | None) -> tuple[str, ...]:
    return tuple(filter(None, jinja2.meta.find_referenced_templates(templates.parse(source, filename=path))))


def joint_version(versions: Versions) -> str:
    """Return one version for all the prompts that a run uses."""
    return digest(json.dumps(dict(versions), sort_keys=True))[:12]
