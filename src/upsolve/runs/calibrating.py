"""Fitting the critics of a new run to the outcomes that the trace holds."""

from upsolve.calibration.recalibration import Calibration, calibrate
from upsolve.db.connection import Database
from upsolve.models.prompts.sets import prompt_set_named
from upsolve.models.prompts.versions import roles_of_critic, versions_of
from upsolve.models.roles import Role
from upsolve.trace.outcomes import outcomes_for
from upsolve.trace.settings import RunSettings


class Calibrations:
    """One fit for all runs with the same generator, critics, feedback and prompts.

    It is stored with each run, so that the run's own outcomes never change it.
    """

    def __init__(self) -> None:
        self._fitted: dict[str, tuple[RunSettings, Calibration]] = {}

    def for_run(self, settings: RunSettings, db: Database, before_study: int | None = None) -> Calibration:
        critics = (settings.model_critics, settings.function_critics, settings.critic_versions)
        key = repr((settings.generator, critics, settings.feedback, settings.prompt_set, before_study))
        if key not in self._fitted:
            self._fitted[key] = (settings, _fit(settings, db, before_study))
        return self._fitted[key][1]

    def refit(self, db: Database) -> None:
        for key, (settings, _) in list(self._fitted.items()):
            self._fitted[key] = (settings, _fit(settings, db))


def _fit(settings: RunSettings, db: Database, before_study: int | None = None) -> Calibration:
    if settings.generator is None:
        return Calibration()
    roles = [Role.GENERATOR, *(role for critic in settings.model_critics for role in roles_of_critic(critic))]
    prompts = versions_of(prompt_set_named(settings.prompt_set), roles)
    return calibrate(outcomes_for(db, settings, prompts, before_study))
