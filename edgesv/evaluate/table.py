"""An evaluation's figures as text."""

from collections.abc import Mapping, Sequence

from edgesv.evaluate.trials import Result

HEADINGS = (
    "Condition",
    "Trials (own / stranger)",
    "EER %",
    "minDCF",
    "Cllr",
    "Refused %",
    "As shipped: refused / let in %",
    "Frames counted %",
)


def _bounded(result: Result, name: str, digits: int) -> str:
    if result.summary[name] is None:
        return "too few trials"
    low, high = result.summary["bounds"][name]
    return f"{result.summary[name]:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def rows_of(results: Sequence[Result]) -> list[list[str]]:
    return [
        [
            result.label,
            f"{result.summary['target_trials']} / {result.summary['stranger_trials']}",
            _bounded(result, "eer_percent", 1),
            _bounded(result, "min_dcf", 2),
            f"{result.summary['cllr']:.2f}",
            _bounded(result, "refused_percent", 1),
            f"{result.summary['shipped_refused_percent']:.1f} / {result.summary['shipped_let_in_percent']:.2f}",
            f"{result.summary['frames_counted_percent']:.0f}",
        ]
        for result in results
    ]


def worst_served(result: Result) -> str:
    if result.summary["worst_speakers"] is None:
        return f"Most refused, {result.label}: too few trials to tell"
    worst = ", ".join(f"{name} {percent:.0f}%" for name, percent in result.summary["worst_speakers"].items())
    return f"Most refused, {result.label}: {worst or 'nobody'}"


def figures_table(rows: Sequence[Mapping[str, object]]) -> tuple[list[str], list[list[str]]]:
    """Headings and cells for rows that share their keys."""
    headings = [key.replace("_percent", " %").replace("_", " ").capitalize() for key in rows[0]]
    return headings, [
        [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row.values()] for row in rows
    ]
