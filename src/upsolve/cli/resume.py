from upsolve.cli import options as o
from upsolve.cli.output import end_run, print_progress


def resume(
    run: o.Run = None,
    max_cost: o.MaxCost = None,
    sandbox: o.Sandbox = None,
    workers: o.Workers = None,
    cluster: o.Cluster = None,
    resubmit: o.Resubmit = False,
    db: o.Db = o.DEFAULT_DB,
    as_json: o.Json = False,
) -> None:
    """Finish a run without repeating any recorded call."""
    from upsolve import api

    end_run(
        api.resume(
            run,
            db=db,
            max_cost=max_cost,
            resubmit=resubmit,
            workers=workers,
            cluster=cluster,
            sandbox=sandbox,
            on_progress=print_progress,
        ),
        as_json,
    )
