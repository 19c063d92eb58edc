"""An evaluation's figures as text."""

from collections.abc import Sequence

from edgesv.evaluate.trials import Result

HEADINGS = ("Condition", "Trials (own / stranger)", "EER %", "minDCF", "Refused %", "Frames counted %")


def _bounded(result: Result, name: str, digits: int) -> str:
    low, high = result.summary["bounds"][name]
    return f"{result.summary[name]:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def rows_of(results: Sequence[Result]) -> list[list[str]]:
    return [
        [
            result.label,
            f"{result.summary['target_trials']} / {result.summary['stranger_trials']}",
            _bounded(result, "eer_percent", 1),
            _bounded(result, "min_dcf", 2),
            _bounded(result, "refused_percent", 1),
            f"{result.summary['frames_counted_percent']:.0f}",
        ]
        for result in results
    ]


def worst_served(result: Result) -> str:
    worst = ", ".join(f"{name} {percent:.0f}%" for name, percent in result.summary["worst_speakers"].items())
    return f"Most refused, {result.label}: {worst or 'nobody'}"
