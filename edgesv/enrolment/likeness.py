"""Notice two voices in one person's recordings, and one voice under two names."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, compress
from operator import add

import numpy as np

from edgesv.decision.backend import Backend
from edgesv.decision.evidence import Evidence

TWO_VOICES_RATE = 0.02


def sounds_like_two_people(backend: Backend, heard: Sequence[Evidence]) -> bool:
    """Split the utterances where they differ most, and see whether the halves match no better than strangers do."""
    if len(heard) < 2:
        return False
    llrs = np.zeros((len(heard), len(heard)))
    for one, other in combinations(range(len(heard)), 2):
        llrs[one, other] = llrs[other, one] = backend.likeness(heard[one], heard[other]).max()
    np.fill_diagonal(llrs, llrs.max())
    side = np.linalg.eigh(llrs - llrs.mean(axis=0) - llrs.mean(axis=1)[:, None] + llrs.mean())[1][:, -1] > 0
    if side.all() or not side.any():
        return False
    halves = [reduce(add, compress(heard, half)) for half in (side, ~side)]
    return bool(backend.likeness(*halves).max() < backend.thresholds(TWO_VOICES_RATE).min())


def passes_for(backend: Backend, heard: Sequence[Evidence]) -> list[str]:
    """The people as whom at least half of these utterances would be accepted."""
    if not heard:
        return []
    thresholds = backend.thresholds(backend.false_accept_rate / len(backend.names))
    shares = np.mean([backend.llrs(evidence) >= thresholds for evidence in heard], axis=0)
    return list(compress(backend.names, shares >= 0.5))
