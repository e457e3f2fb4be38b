"""A study's result in two sentences: what did best, and whether the data show a difference."""

from collections.abc import Sequence

from upsolve.options import NO_CRITIC
from upsolve.reports.rows import FEWEST_CASES, FEWEST_PROBLEMS
from upsolve.reports.shapes import Row
from upsolve.trace.runs import OWN_REPAIR

_LEVEL = 0.05
_TOO_FEW = f"That is too few to tell: it takes {FEWEST_CASES} programs from {FEWEST_PROBLEMS} problems."


def finding_of(study: Row) -> str:
    if cells := [cell for cell in study.get("cells", ()) if cell["solve_rate"] is not None]:
        return f"{_best_and_worst(cells)} {_largest_difference(study)}"
    if critics := [row for row in study.get("leaderboard", ()) if not _is_a_control(row) and row["n"]]:
        return _of_a_comparison(critics)
    if benched := [row for row in study.get("root_cause", ()) if row["kinds"] == "all" and row["line_hit"] is not None]:
        best = max(benched, key=lambda row: row["line_hit"])
        text = f"{best['critic']} names a faulty line in {_with_interval(best, 'line_hit')} of {best['n']} programs."
        if not best["enough_data"]:
            return f"{text} {_TOO_FEW}"
        return f"{text} Naming as many lines at random would find {best['line_chance']:.1%}."
    return ""


def _is_a_control(row: Row) -> bool:
    return bool(row["critic"] == NO_CRITIC or row["critic"].endswith(OWN_REPAIR))


def _best_and_worst(cells: Sequence[Row]) -> str:
    """Cells that all have one token budget are ranked within it, as their planned comparisons are."""
    problems = "of the problems"
    within = [cell["by_tokens"][-1] | {"cell": cell["cell"]} for cell in cells if cell["by_tokens"]]
    known = [row for row in within if row["solve_rate"] is not None]
    if len(known) == len(cells) and len({row["budget"] for row in known}) == 1:
        problems += f" within {known[0]['budget']:,} tokens"
        cells = known
    best = max(cells, key=lambda cell: cell["solve_rate"])
    worst = min(cells, key=lambda cell: cell["solve_rate"])
    if best["solve_rate"] == worst["solve_rate"]:
        return f"Every cell solves {best['solve_rate']:.1%} {problems}."
    return (
        f"The best cell ({best['cell']}) solves {_with_interval(best, 'solve_rate')} {problems}, "
        f"and the worst ({worst['cell']}) {worst['solve_rate']:.1%}."
    )


def _largest_difference(study: Row) -> str:
    """Planned comparisons speak for a study if it has any, and else its main effects, and else its pairs of cells."""
    main_effects = [row for row in study["effects"] if len(row["factors"]) == 1]
    rows = study["planned"] or main_effects or study["comparisons"]
    difference = "planned difference" if study["planned"] else "difference"
    if not rows:
        return "There are no two cells to compare."
    shown = [row for row in rows if row["p_holm"] is not None and row["p_holm"] < _LEVEL]
    if not shown:
        problems = max(row["n"] for row in rows)
        return f"On {problems} problems, every {difference} could be chance, given the number of comparisons."
    row = max(shown, key=lambda row: abs(row["difference"]))
    name = row.get("effect") or f"{row['first']} over {row['second']}"
    text = f"The largest significant {difference} is that of {name}: {_with_interval(row, 'difference', '+')}"
    if row.get("rating_difference") is not None:
        text += f", which is worth {row['rating_difference']:+.0f} rating points"
    return f"{text}."


def _of_a_comparison(critics: Sequence[Row]) -> str:
    best = max(critics, key=lambda row: row["lift"])
    text = (
        f"With the best critic, {best['critic']}, {best['fixed']:.1%} of {best['n']} failures are fixed, "
        f"against {best['fixed'] - best['lift']:.1%} with no critic."
    )
    if not best["enough_data"]:
        return f"{text} {_TOO_FEW}"
    verdict = "is significant" if best["p_holm"] is not None and best["p_holm"] < _LEVEL else "could be chance"
    return f"{text} The difference, {_with_interval(best, 'lift', '+')}, {verdict}."


def _with_interval(row: Row, name: str, sign: str = "") -> str:
    low, high = row["intervals"][name]
    if low is None or high is None:
        return f"{row[name]:{sign}.1%}"
    return f"{row[name]:{sign}.1%} [{100 * low:.1f}, {100 * high:.1f}]"
