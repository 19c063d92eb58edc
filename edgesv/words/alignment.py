"""Time-warp a stream against templates, all of them at once. A template may start at any row."""

import numpy as np

from edgesv.units import Floats, Ints

GAP_STATES = 2  # before each template, so that a skip cannot cross from its neighbour
STAY_COST, SKIP_COST = 0.5, 0.5
# A path's total and its length share one integer, so that taking the best total keeps its length too.
LENGTH_BITS, STEPS_PER_NAT = 20, 256
UNREACHABLE = -(2**60)


def _packed(llrs: Floats) -> Ints:
    return np.asarray((np.round(llrs * STEPS_PER_NAT).astype(np.int64) << LENGTH_BITS) + 1)


def _unpacked(paths: Ints) -> tuple[Floats, Ints]:
    return (paths >> LENGTH_BITS) / STEPS_PER_NAT, paths & (2**LENGTH_BITS - 1)


class Lattice:
    """With each row, a path stays in its state, moves on one or skips one. It may also wait out a pause."""

    def __init__(self, lengths: Ints) -> None:
        self._last = np.cumsum(lengths + GAP_STATES) - 1
        self._first = self._last - lengths + 1
        self._states = np.concatenate(list(map(np.arange, self._first, self._last + 1)))
        self._totals = np.full(self._last[-1] + 1, UNREACHABLE)

    def advance(self, llrs: Floats, pause_llrs: Floats) -> tuple[Floats, Ints]:
        """From row × template state, to row × template: the total and the length of the best path that ends there."""
        moving, staying = np.zeros((2, len(llrs), len(self._totals)), np.int64)
        moving[:, self._states] = _packed(llrs)
        staying[:, self._states] = _packed(
            np.minimum(np.maximum(llrs - STAY_COST, pause_llrs[:, None]), -STAY_COST / 2)
        )  # lingering gains nothing
        totals, ends = self._totals, np.empty((len(llrs), len(self._last)), np.int64)
        skip, entries, gaps = round(SKIP_COST * STEPS_PER_NAT) << LENGTH_BITS, self._first - 1, self._first - 2
        for move, stay, end in zip(moving[:, 2:], staying[:, 2:], ends, strict=True):
            totals[entries], totals[gaps] = 0, UNREACHABLE
            np.maximum(np.maximum(totals[1:-1], totals[:-2] - skip) + move, totals[2:] + stay, out=totals[2:])
            totals.take(self._last, out=end)
        return _unpacked(ends)

    def unfinished(self) -> tuple[Floats, Ints]:
        """The total and the length of each template's best path so far, wherever in the template it is."""
        starts = self._first - GAP_STATES * np.arange(1, len(self._first) + 1)
        return _unpacked(np.maximum.reduceat(self._totals[self._states], starts))
