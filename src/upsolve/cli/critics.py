from typing import Annotated

from typer import Argument, Option, Typer

from upsolve.cli import options as o
from upsolve.cli.output import end_study, print_progress

app = Typer(no_args_is_help=True, help="Compare critics on real failures or on planted bugs.")


@app.command()
def compare(
    run: Annotated[
        int | None, Argument(metavar="[RUN]", help="Whose failures to use; the latest solving run if left out.")
    ] = None,
    critics: o.Critics = None,
    limit: o.Limit = None,
    allow_same_family: o.SameFamily = False,
    max_cost: o.MaxCost = None,
    sandbox: o.Sandbox = None,
    workers: o.Workers = None,
    db: o.Db = o.DEFAULT_DB,
    as_json: o.Json = False,
) -> None:
    """Rank critics by their lift over no critic, on the same failures."""
    from upsolve import api

    report = api.compare_critics(
        run,
        critics=critics or ["evidence"],
        db=db,
        limit=limit,
        allow_same_family=allow_same_family,
        max_cost=max_cost,
        workers=workers,
        sandbox=sandbox,
        on_progress=print_progress,
    )
    end_study(report, as_json)


@app.command()
def bench(
    problems: o.Source = "humaneval",
    critics: o.Critics = None,
    bugs: Annotated[int, Option(metavar="N", help="How many to plant, at most.")] = 100,
    seed: o.Seed = 0,
    feedback: o.Feedback = "judge",
    limit: o.Limit = None,
    ids: o.Ids = None,
    tags: o.Tags = None,
    sanitize: o.Sanitize = False,
    max_cost: o.MaxCost = None,
    sandbox: o.Sandbox = None,
    workers: o.Workers = None,
    db: o.Db = o.DEFAULT_DB,
    as_json: o.Json = False,
) -> None:
    """Plant bugs in reference solutions and score who finds them."""
    from upsolve import api

    report = api.bench_critics(
        o.problem_set(problems, locals()),
        critics=critics or ["evidence"],
        bugs=bugs,
        seed=seed,
        feedback=feedback,
        sanitize=sanitize,
        db=db,
        max_cost=max_cost,
        workers=workers,
        sandbox=sandbox,
        on_progress=print_progress,
    )
    end_study(report, as_json)
