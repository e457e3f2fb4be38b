"""An experiment file: a run's options, where a list of values is an axis."""

import itertools
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from upsolve.config import ModelAlias, Strict, read_toml, validated, with_files_in
from upsolve.critic.function_critic import critic_named
from upsolve.errors import InputError
from upsolve.models.prompts.sets import prompt_set_named
from upsolve.options import (
    EVIDENCE_ALONE,
    NO_CRITIC,
    OPTIONS,
    SET_OPTIONS,
    Declaration,
    ProblemSet,
    RunOptions,
    with_files_allowed,
)
from upsolve.registry import CRITICS
from upsolve.strategies.catalog import offered_strategy
from upsolve.trace.runs import CRITICS_COMPARED

MOST_RUNS = 2000
_SPELLINGS = {
    "generators": "generator",
    "strategies": "strategy",
    "policies": "policy",
    "seeds": "seed",
    "memory": "stateless",
}
_FOR_THE_WHOLE_EXPERIMENT = ("max_cost", "allow_same_family")
# Runs are numbered by these loops, from the outermost. Any other option comes after the generator.
_OUTER_AXES = ("seed", "generator")
_INNER_AXES = ("critics", "stateless", "strategy", "policy")
# A comparison of critics is one plain repair, whatever the file says of these.
BUDGETS = ("token_budget", "cost_budget", "submission_budget")
_NOT_FOR_COMPARING = (*_INNER_AXES, "rounds", *BUDGETS)
# Options, each with its values.
Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class Framing(Strict):
    """What the file holds besides options."""

    problems: str | None = None
    name: str | None = None
    baselines: tuple[Literal["zero-shot", "single-round"], ...] = ()
    models: dict[str, ModelAlias] = field(default_factory=dict)
    # For each attribute of a model, such as its architecture, the generators at each level.
    groups: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    # Named sets of options, for cells that are no product of axes.
    arms: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Pairs of arms that are to be tested, chosen before the run.
    comparisons: tuple[tuple[str, str], ...] = ()
    compare_critics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Design:
    path: Path
    framing: Framing
    # The filters and overrides. Its source is empty.
    selection: ProblemSet
    # The same, with those that hold only for the problems that the file names.
    own_selection: ProblemSet
    # The options that the file states, and its critics in any case.
    axes: Axes
    # Every combination of their values.
    combinations: list[RunOptions]
    # The same combinations, as each arm changes them.
    arms: dict[str, list[RunOptions]]
    # The runs of `compare_critics`, each control before its critics.
    compared: list[RunOptions]

    @property
    def all_options(self) -> list[RunOptions]:
        return [*self.combinations, *itertools.chain(*self.arms.values()), *self.compared]

    def varies(self, name: str) -> bool:
        return len(self.axes.get(name, ())) > 1

    @property
    def further_axes(self) -> list[str]:
        """Name the options with several values, apart from those that every experiment's report names."""
        usual = _OUTER_AXES + _INNER_AXES
        return [name for name in OPTIONS if name not in usual and self.varies(name)]


def read_design(path: Path) -> Design:
    fields = read_toml(path)
    axes = {"critics": [EVIDENCE_ALONE]} | _axes_among(fields, path)
    selection = _selection_among(fields, path)
    others = {key: value for key, value in fields.items() if key not in selection and _option_named(key) is None}
    own_selection = {}
    if isinstance(table := others.get("problems"), dict):
        own_selection = _selection_among(table, path, within="problems.")
        if unknown := table.keys() - own_selection.keys() - {"source"}:
            raise InputError(f"{path}: problems.{min(unknown)}: no such way to choose problems")
        others["problems"] = table.get("source")
    framing = validated(Framing, others, path)
    framing = replace(framing, models=with_files_in(path.parent, framing.models))
    arms = {name: _arm(name, own, axes, path) for name, own in framing.arms.items()}
    compared = _axes_for_comparing(framing.compare_critics, axes)

    def combinations(own: Axes) -> list[RunOptions]:
        return with_files_allowed(_combinations(own), path.parent)

    try:
        _check_size([*(arms.values() or [axes]), *compared])
        sets = [ProblemSet("", **selection), ProblemSet("", **selection | own_selection)]
        wanted, own_wanted = with_files_allowed(sets, path.parent)
        design = Design(
            path,
            framing,
            wanted,
            own_wanted,
            axes,
            combinations(axes),
            {name: combinations(own) for name, own in arms.items()},
            [options for own in compared for options in combinations(own)],
        )
        _check_names(design)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return design


def _selection_among(fields: dict[str, Any], path: Path, within: str = "") -> dict[str, Any]:
    chosen = (key for key in fields if key in SET_OPTIONS and key not in OPTIONS)
    return {key: validated(SET_OPTIONS[key].type, fields[key], path, within + key) for key in chosen}


def _option_named(key: str) -> str | None:
    if key in OPTIONS:
        return key
    return _SPELLINGS.get(key)


def _axes_among(fields: dict[str, Any], path: Path, within: str = "") -> Axes:
    axes: Axes = {}
    for key, value in fields.items():
        name = _option_named(key)
        if name is None:
            continue
        if key == "memory":
            value = _memory_as_stateless(value, path, within + key)
        if name in axes:
            raise InputError(f"{path}: {within}{key}: {name} is given twice")
        axes[name] = _values_of(OPTIONS[name], value, path, within + key)
    return axes


def _arm(arm: str, fields: dict[str, Any], axes: Axes, path: Path) -> Axes:
    """An arm gives each of its options one value, so a list of critics is an ensemble."""
    if not arm.strip() or arm == CRITICS_COMPARED:
        raise InputError(f"{path}: arms: an arm cannot be named {arm!r}")
    one_each = {}
    for key, value in fields.items():
        name = _option_named(key)
        place = f"{path}: arms.{arm}.{key}"
        if name is None:
            raise InputError(f"{place}: no such option of a run")
        if name in (*_OUTER_AXES, *_FOR_THE_WHOLE_EXPERIMENT):
            raise InputError(f"{place}: holds for every arm, so give it at the top of the file")
        if len(axes.get(name, ())) > 1:
            raise InputError(f"{place}: is an axis of the whole experiment already")
        if isinstance(value, list) and not OPTIONS[name].is_list:
            raise InputError(f"{place}: takes one value; for another, add an arm")
        one_each[key] = [value] if OPTIONS[name].is_list else value
    return axes | _axes_among(one_each, path, within=f"arms.{arm}.")


def _axes_for_comparing(critics: tuple[str, ...], axes: Axes) -> list[Axes]:
    if not critics:
        return []
    kept = {name: values for name, values in axes.items() if name not in _NOT_FOR_COMPARING}
    # The control goes first: where a critic abstains, its prompt is the control's, and so is its repair.
    return [kept | {"rounds": [1], "critics": [(name,) for name in dict.fromkeys((NO_CRITIC, *critics))]}]


def _memory_as_stateless(value: Any, path: Path, key: str) -> list[bool]:
    if not isinstance(value, list):
        value = [value]
    levels = validated(list[Literal["stateful", "stateless"]], value, path, key)
    return [level == "stateless" for level in levels]


def _values_of(declared: Declaration, value: Any, path: Path, key: str) -> list[Any]:
    if not isinstance(value, list):
        value = [value]
    elif declared.name in _FOR_THE_WHOLE_EXPERIMENT:
        raise InputError(f"{path}: {key} holds for the whole experiment, so it cannot be a list")
    if not value or "" in value or [] in value:
        raise InputError(f"{path}: {key} cannot be empty")
    values = []
    for one in value:
        if declared.is_list and not isinstance(one, list):  # a list within the list is one value, such as an ensemble
            one = [one]
        values.append(validated(declared.type, one, path, key))
    if len(set(values)) < len(values):
        raise InputError(f"{path}: {key} names the same thing twice")
    return values


def _check_size(parts: list[Axes]) -> None:
    size = sum(math.prod(map(len, axes.values())) for axes in parts)
    if size > MOST_RUNS:
        raise InputError(f"the design has {size} runs, above the limit of {MOST_RUNS}")


def _combinations(axes: Axes) -> list[RunOptions]:
    between = [name for name in OPTIONS if name not in _OUTER_AXES + _INNER_AXES]
    names = [name for name in (*_OUTER_AXES, *between, *_INNER_AXES) if name in axes]
    product = itertools.product(*(axes[name] for name in names))
    return [RunOptions(**dict(zip(names, values, strict=True))) for values in product]


def _check_names(design: Design) -> None:
    for strategy in {options.strategy for options in design.all_options}:
        offered_strategy(strategy)
    for prompt_set in {options.prompt_set for options in design.all_options}:
        prompt_set_named(prompt_set)
    for critic in {name for options in design.all_options for name in options.critics if name in CRITICS}:
        critic_named(critic)
    generators = {options.generator for options in design.combinations}
    for attribute, members in design.framing.groups.items():
        unknown = sorted({name for names in members.values() for name in names} - generators)
        if unknown:
            raise InputError(f"groups.{attribute} names {', '.join(unknown)}, which is not among the generators")
    _check_comparisons(design.framing)
    if set(design.framing.compare_critics) == {NO_CRITIC}:
        raise InputError(f"compare_critics needs a critic besides {NO_CRITIC!r}, which is always the control")


def _check_comparisons(framing: Framing) -> None:
    for first, second in framing.comparisons:
        for name in (first, second):
            if name not in framing.arms:
                raise InputError(f"comparisons names {name!r}, which is not among the arms")
        if first == second:
            raise InputError(f"comparisons sets {first!r} against itself")
    if len(set(map(frozenset, framing.comparisons))) < len(framing.comparisons):
        raise InputError("comparisons names the same pair twice")
