"""Putting together the parts of one solve, the same way for a live run and for a replay."""

import functools
import logging
from collections.abc import Callable

from upsolve.critic.diagnosis import Critic
from upsolve.critic.ensemble import Ensemble
from upsolve.critic.function_critic import FunctionCritic
from upsolve.critic.model_critic import ModelCritic
from upsolve.critic.working_critic import WorkingCritic
from upsolve.errors import UpsolveError
from upsolve.generator.generator import Generator
from upsolve.generator.roles import Assistants
from upsolve.judge.disclosure import brief_of
from upsolve.judge.online.judge import OnlineJudge
from upsolve.judge.online.site import Grading
from upsolve.judge.probes.probes import Probes
from upsolve.judge.verdict import Verdict
from upsolve.models.prompts.own import for_critic, for_generator
from upsolve.models.prompts.sets import prompt_set_named
from upsolve.problems.answers import answers_to
from upsolve.problems.problem import JuryProgram, Problem, Program, ProjectProblem, StdinProblem, as_published
from upsolve.runs.projects.judge import ProjectJudge
from upsolve.runs.projects.solve import ProjectSolve
from upsolve.runs.resolving import strategy_named
from upsolve.runs.resources import Resources
from upsolve.strategies.solve import Announcement, Solve
from upsolve.trace.journal import SolveJournal
from upsolve.trace.settings import RunSettings

Announce = Callable[[Announcement], None]

log = logging.getLogger(__name__)


def judge_for(
    problem: Problem | ProjectProblem,
    settings: RunSettings,
    resources: Resources,
    site_grading: Callable[[StdinProblem, str], Callable[[Program], Grading]],
    journal: Callable[[], SolveJournal],
) -> Callable[[Program], Verdict]:
    """`site_grading` gives a site's verdicts: a live run submits for them, and a replay reads them back.

    The journal is made with this judge, and so comes later.
    """
    if isinstance(problem, ProjectProblem):
        return functools.partial(ProjectJudge(resources.local_judge()).judge, problem)
    local = resources.judge.with_sanitizer(settings.sanitize)
    if settings.only_judges_samples:  # as `upsolve judge` does, so that pass@k compares with other harnesses'
        problem = as_published(problem)
    if isinstance(problem, StdinProblem) and problem.site:
        online = OnlineJudge(local, site_grading(problem, problem.site), lambda: _may_differ(problem, journal()))
        return functools.partial(online.judge, problem, seed=settings.seed)
    return functools.partial(local.judge, problem, seed=settings.seed)


def _may_differ(problem: StdinProblem, journal: SolveJournal) -> bool:
    """Whether an output that differs from a sample's may be right, and so is worth a submission."""
    settings = journal.run.settings
    prompts = prompt_set_named(settings.prompt_set)
    if isinstance(problem.checker, JuryProgram):
        return False
    if problem.answers_known or not settings.generator or not prompts.compact:
        return problem.several_answers
    reader = Assistants(Generator(settings.generator, journal, "", prompts), brief_of(problem, settings.language))
    answers = answers_to(problem, reader.reading().several_answers)
    if answers.reason:
        log.info("%s: %s (--answers one or several settles it)", problem.id, answers.reason)
    return answers.count != "one"


def run_strategy(
    problem: Problem | ProjectProblem, journal: SolveJournal, resources: Resources, announce: Announce
) -> None:
    name = journal.run.settings.strategy
    if isinstance(problem, ProjectProblem):
        strategy_named(name).play(_project_solve(problem, journal, announce))
    else:
        strategy_named(name).play(_solve(problem, journal, resources, announce))
    if not journal.attempts:
        raise UpsolveError(f"the strategy {name} ended without submitting an attempt")


def _solve(problem: Problem, journal: SolveJournal, resources: Resources, announce: Announce) -> Solve:
    settings = journal.run.settings
    published = strategy_named(settings.strategy).published
    languages = resources.judge.languages
    language = journal.solve.language or settings.language
    title = languages.declared[languages.name_of(language)].title or language
    if settings.compiler and language == settings.language and isinstance(problem, StdinProblem):
        title += f" ({settings.compiler})"
    generator = None
    rounds = settings.rounds
    if settings.generator:
        prompts = for_generator(settings.generator, prompt_set_named(settings.prompt_set))
        generator = Generator(settings.generator, journal, title, prompts, converses=published)
        if settings.feedback == "visible" and not any(test.visible for test in problem.tests):
            rounds = 0
    probes = Probes(problem, resources.local_judge)
    return Solve(
        brief=brief_of(problem, language),
        rounds=rounds,
        reasks=0 if published else settings.reasks,
        generator=generator,
        critics=_critics(problem.id, title, journal, probes),
        probes=probes,
        journal=journal,
        announce=announce,
    )


def _project_solve(problem: ProjectProblem, journal: SolveJournal, announce: Announce) -> ProjectSolve:
    settings = journal.run.settings
    assert settings.generator is not None
    return ProjectSolve(
        problem=problem,
        model=settings.generator,
        prompts=prompt_set_named(settings.prompt_set),
        rounds=settings.rounds,
        critics=_critics(problem.id, settings.language, journal, None),
        journal=journal,
        announce=announce,
    )


def _critics(problem: str, language_title: str, journal: SolveJournal, probes: Probes | None) -> Ensemble:
    settings = journal.run.settings
    fit = settings.calibration.fit_for(problem)
    prompts = prompt_set_named(settings.prompt_set)
    critics: list[Critic] = [FunctionCritic(name, fit, probes) for name in settings.function_critics]
    for model in settings.model_critics:
        own_prompts = for_critic(model, prompts)
        adviser = ModelCritic(model, journal, language_title, own_prompts, about_cause=settings.generator is None)
        if model.works_first and probes:
            critics.append(WorkingCritic(adviser, Generator(model, journal, language_title, prompts), probes, journal))
        else:
            critics.append(adviser)
    return Ensemble(critics, settings.ensemble, fit, journal, settings.patches_only)
