"""Time-warp an utterance against templates, all of them at once."""

from collections.abc import Sequence

import numpy as np

from edgesv.units import Floats, Ints

GAP_STATES = 2  # unreachable states before each template, so that a skip cannot cross from its neighbour
UNREACHABLE = np.float32(1e9)


class Lattice:
    """Templates laid end to end. With each frame a path stays, moves on one state or skips one."""

    def __init__(self, lengths: Sequence[int], warp_cost: float) -> None:
        self.last: Ints = np.cumsum(np.array(lengths) + GAP_STATES) - 1
        self.first: Ints = self.last - np.array(lengths) + 1
        self.states = np.concatenate(
            [np.arange(first, last + 1) for first, last in zip(self.first, self.last, strict=True)]
        )
        self._warp_cost = np.float32(warp_cost)

    def spread(self, costs: Floats) -> Floats:
        """Frame × template frame, to frame × state."""
        spread = np.full((len(costs), self.last[-1] + 1), UNREACHABLE)
        spread[:, self.states] = costs
        return spread

    def start(self) -> Floats:
        return np.full(self.last[-1] + 1, UNREACHABLE)

    def advance(self, totals: Floats, entry: Floats | float, costs: Floats) -> None:
        """One frame, in place. A path may begin each template at the cost `entry`."""
        totals[self.first - 1] = entry
        warped = np.minimum(totals[2:], totals[:-2]) + self._warp_cost
        np.add(np.minimum(warped, totals[1:-1]), costs[2:], out=totals[2:])


def chain_cost(lattice: Lattice, costs: Floats, pause_costs: Floats, slots: Ints, word_cost: float) -> float:
    """The best path through one template of each slot in turn, with optional pauses around them."""
    totals, spread = lattice.start(), lattice.spread(costs)
    slot_starts = np.flatnonzero(np.diff(slots, prepend=-1))
    between = np.append(0, np.full(len(slot_starts), UNREACHABLE))
    for row, pause in zip(spread, pause_costs.tolist(), strict=True):
        lattice.advance(totals, between[slots] + word_cost, row)
        between += pause
        between[1:] = np.minimum(between[1:], np.minimum.reduceat(totals[lattice.last], slot_starts))
    return float(between[-1])


def loop_cost(lattice: Lattice, costs: Floats, pause_costs: Floats, word_cost: float) -> float:
    """The best path through any templates in any order, with optional pauses."""
    totals, between = lattice.start(), 0.0
    for row, pause in zip(lattice.spread(costs), pause_costs.tolist(), strict=True):
        lattice.advance(totals, between + word_cost, row)
        between = min(between + pause, float(totals[lattice.last].min()))
    return between


def spotting_costs(costs: Sequence[Floats], warp_cost: float) -> Floats:
    """For each template's costs (its rows × the frames), the mean cost of its best path through any stretch.

    Here the roles are swapped: each template row is used exactly once, so paths of any length compare fairly.
    """
    lengths = np.array([len(rows) for rows in costs])
    steps = np.zeros((lengths.max(), len(costs), costs[0].shape[1]), np.float32)
    for at, rows in enumerate(costs):
        steps[: len(rows), at] = rows
    totals = np.full((len(steps) + 1, len(costs), GAP_STATES + steps.shape[2]), UNREACHABLE)
    totals[0] = 0
    for before, after, step in zip(totals, totals[1:], steps, strict=False):
        warped = np.minimum(before[:, 2:], before[:, :-2]) + warp_cost
        np.add(np.minimum(warped, before[:, 1:-1]), step, out=after[:, 2:])
    return np.asarray(totals[lengths, np.arange(len(costs))].min(axis=1) / lengths)
