from typing import Annotated, Literal

from typer import Option

from upsolve.cli import options as o
from upsolve.cli.output import end_run, print_progress


def solve(
    problems: o.Source,
    generator: Annotated[str, Option(metavar="MODEL", help="`local`, a litellm name or an alias.")] = "local",
    critics: o.Critics = None,
    rounds: Annotated[int, Option(metavar="N", help="Repairs after the first attempt.")] = 3,
    strategy: Annotated[str, Option(metavar="NAME", help="How generator, judge and critics are arranged.")] = "repair",
    stateless: Annotated[bool, Option("--stateless", help="Show only the latest attempt, not all of them.")] = False,
    feedback: o.Feedback = "judge",
    language: Annotated[str, Option(metavar="NAME", help="For standard-input problems.")] = "python",
    judge: Annotated[Literal["local"], Option(help="Who gives the verdicts.")] = "local",
    temperature: Annotated[float | None, Option(metavar="T", help="The generator's.")] = None,
    seed: o.Seed = 0,
    policy: Annotated[Literal["trusted", "merge", "cascade"], Option(help="How to choose among critics.")] = "trusted",
    explore: Annotated[float, Option(metavar="P", help="The chance of following a random critic.")] = 0.1,
    cascade_threshold: Annotated[float, Option(metavar="P", help="Ask the next critic below this confidence.")] = 0.5,
    critic_deadline: Annotated[float, Option(metavar="SECONDS", help="Go on without a slower critic.")] = 900,
    allow_same_family: o.SameFamily = False,
    max_cost: o.MaxCost = None,
    limit: o.Limit = None,
    ids: o.Ids = None,
    tags: o.Tags = None,
    min_rating: o.MinRating = None,
    max_rating: o.MaxRating = None,
    released_from: o.ReleasedFrom = None,
    released_to: o.ReleasedTo = None,
    max_time_limit: o.MaxTimeLimit = None,
    time_limit: o.TimeLimit = None,
    memory_limit: o.MemoryLimit = None,
    checker: o.Checker = None,
    sanitize: o.Sanitize = False,
    sandbox: o.Sandbox = None,
    workers: o.Workers = None,
    db: o.Db = o.DEFAULT_DB,
    as_json: o.Json = False,
) -> None:
    """Propose, judge, diagnose and repair, recording every step."""
    from upsolve import api

    summary = api.solve(
        o.problem_set(problems, locals()),
        db=db,
        generator=generator,
        critics=critics or ["evidence"],
        rounds=rounds,
        strategy=strategy,
        stateless=stateless,
        feedback=feedback,
        language=language,
        temperature=temperature,
        seed=seed,
        policy=policy,
        explore=explore,
        cascade_threshold=cascade_threshold,
        critic_deadline=critic_deadline,
        allow_same_family=allow_same_family,
        sanitize=sanitize,
        max_cost=max_cost,
        workers=workers,
        sandbox=sandbox,
        on_progress=print_progress,
    )
    end_run(summary, as_json)
