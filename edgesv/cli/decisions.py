"""A decision in words."""

from edgesv.decision.decision import Decision


def describe(decision: Decision) -> str:
    verdict = f"accept {decision.speaker}" if decision.speaker else decision.outcome
    figures = "" if decision.score is None else f" (score {decision.score:.2f}, threshold {decision.threshold:.2f})"
    return f"{decision.start_s:.1f}-{decision.end_s:.1f} s  {verdict}: {decision.reason}{figures}"
