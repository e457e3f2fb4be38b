"""Recording a study's runs, or finding them again if the same study was begun before."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from upsolve.cache import digest
from upsolve.db.connection import Database
from upsolve.experiments.design import Cell
from upsolve.prompts.rendering import prompt_version
from upsolve.runs.planning import with_calibration
from upsolve.trace.runs import Run, StudyKind, Task, create_run, create_study, runs_of, set_max_cost, study_with


def open_study(
    db: Database,
    kind: StudyKind,
    name: str,
    plan: dict[str, Any],
    cells: Sequence[Cell],
    tasks: Sequence[Task],
    sandbox: str,
    max_cost: float | None,
) -> list[Run]:
    """Every run is created, and so its calibration frozen, before any of them starts."""
    fingerprint = digest(kind, prompt_version(), json.dumps([_identity(cell) for cell in cells]), repr(tasks))
    if (study_id := study_with(db, fingerprint)) is None:
        fitted: dict[str, Any] = {}
        for cell in cells:
            key = repr((cell.settings.generator, cell.settings.critic_names))
            if key not in fitted:
                fitted[key] = with_calibration(cell.settings, db).calibration
        with db.transaction():
            study_id = create_study(db, kind, name, fingerprint, plan)
            for cell in cells:
                calibration = fitted[repr((cell.settings.generator, cell.settings.critic_names))]
                settings = replace(cell.settings, calibration=calibration)
                create_run(db, settings, tasks, sandbox, max_cost, study_id, cell.levels)
    elif max_cost is not None:
        set_max_cost(db, runs_of(db, study_id), max_cost)
    return runs_of(db, study_id)


def _identity(cell: Cell) -> list[Any]:
    settings = cell.settings
    models = [model.identity for model in settings.models]
    return [
        cell.levels,
        models,
        settings.rounds,
        settings.feedback,
        settings.language,
        settings.seed,
        settings.sanitize,
    ]
