from upsolve.cli import options as o
from upsolve.cli.output import print_table, say, to_json
from upsolve.text import shorten


def replay(
    run: o.Run = None,
    sandbox: o.Sandbox = None,
    workers: o.Workers = None,
    db: o.Db = o.DEFAULT_DB,
    as_json: o.Json = False,
) -> None:
    """Play a run again with no model, and report any difference."""
    from upsolve import api

    result = api.replay(run, db=db, workers=workers, sandbox=sandbox)
    if as_json:
        print(to_json(result))
        return
    say(f"Run {result.run}: {result.attempts} attempts judged again, {result.differences} differences.")
    if result.details:
        rows = [
            (d.problem, d.round, d.what, shorten(d.recorded, 200), shorten(d.replayed, 200)) for d in result.details
        ]
        print_table([("problem", "round", "what", "recorded", "replayed"), *rows])
