"""Notice two voices in one person's recordings, and one voice under two names."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, compress
from operator import add

import numpy as np

from edgesv.decision.backend import Backend
from edgesv.decision.evidence import Evidence
from edgesv.units import Flags, Floats

# In nats: how much less alike utterances are across a split than within it. Another day accounts for the first.
DOUBTFUL_GAP, TWO_VOICES_GAP = 4.0, 5.0
SAMPLED_UTTERANCES = 16
ADDED_VOICE_RATE = 0.01


def _split(llrs: Floats) -> tuple[float, Flags]:
    """Where the utterances differ most: the gap, and the smaller side."""
    side = np.linalg.eigh(llrs - llrs.mean(axis=0) - llrs.mean(axis=1)[:, None] + llrs.mean())[1][:, -1] > 0
    if side.all() or not side.any():
        return 0, side
    together = side[:, None] == side
    gap = llrs[together & ~np.eye(len(side), dtype=bool)].mean() - llrs[~together].mean()
    return float(gap), side if side.mean() < 0.5 else ~side


def other_voices(backend: Backend, heard: Sequence[Evidence]) -> tuple[Flags, bool]:
    """The utterances that are not in the main voice, and whether the rest are still in doubt.

    The main voice is found in a random sample, and any further utterances are held against that.
    """
    others, in_doubt = np.zeros(len(heard), bool), False
    if len(heard) <= 2:
        return others, in_doubt
    shuffled = np.random.default_rng(0).permutation(len(heard))
    rows, further = np.sort(shuffled[:SAMPLED_UTTERANCES]), shuffled[SAMPLED_UTTERANCES:]
    llrs = np.zeros((len(rows), len(rows)))
    for one, other in combinations(range(len(rows)), 2):
        llrs[one, other] = llrs[other, one] = backend.likeness(heard[rows[one]], heard[rows[other]]).max()
    np.fill_diagonal(llrs, llrs.max())
    while (kept := ~others[rows]).sum() > 2:
        gap, smaller = _split(llrs[np.ix_(kept, kept)])
        if gap < TWO_VOICES_GAP:
            in_doubt = gap >= DOUBTFUL_GAP
            break
        others[rows[kept][smaller]] = True
    least = llrs[np.ix_(kept, kept)].mean() - TWO_VOICES_GAP
    for at in further:
        own = np.array([backend.likeness(heard[at], heard[row]).max() for row in rows])
        others[at] = own[kept].mean() < max(least, own[~kept].mean() if not kept.all() else least)
    return others, in_doubt


def sounds_like(backend: Backend, name: str, heard: Sequence[Evidence]) -> bool:
    row = backend.names.index(name)
    return bool(backend.llrs(reduce(add, heard))[row] >= backend.thresholds(ADDED_VOICE_RATE)[row])


def passes_for(backend: Backend, heard: Sequence[Evidence]) -> list[str]:
    """The people as whom at least half of these utterances would be accepted."""
    if not heard:
        return []
    thresholds = backend.thresholds(backend.pair_rate)
    shares = np.mean([backend.llrs(evidence) >= thresholds for evidence in heard], axis=0)
    return list(compress(backend.names, shares >= 0.5))
