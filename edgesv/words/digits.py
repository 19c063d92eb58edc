"""Find a person's digits in what is heard, and say whether they are the ones asked for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from edgesv.units import Floats, Ints
from edgesv.words.matcher import Templates

LEAST_FIT, SURE_FIT = 0.5, 1.5  # LLRs a row
RIVAL_MARGIN = 1.5  # in nats
SHARED_ROWS_SHARE = 0.4
MOST_BEFORE = 1  # a word that sounds like a digit, or the first digit said twice


class Spotted(NamedTuple):
    start_row: int
    end_row: int
    digit: int
    llr: float
    fit: float

    def overlaps(self, other: "Spotted") -> bool:
        shared = min(self.end_row, other.end_row) - max(self.start_row, other.start_row)
        return shared > SHARED_ROWS_SHARE * min(self.end_row - self.start_row, other.end_row - other.start_row)


def _winners(found: Iterable[Spotted]) -> list[Spotted]:
    """In order, those that no better one overlaps."""
    kept: list[Spotted] = []
    for one in sorted(found, key=lambda one: -one.llr):
        if not any(map(one.overlaps, kept)):
            kept.append(one)
    return sorted(kept)


def spot_digits(heard: Floats, templates: Templates, digits: Ints) -> list[Spotted]:
    """Every place where a digit fits in itself. `digits` are those of the takes."""
    llrs, lengths = templates.lattice().advance(*templates.llrs(heard))
    fits, around = llrs / templates.lengths, np.pad(llrs, ((1, 1), (0, 0)))
    rows, takes = np.nonzero((fits >= LEAST_FIT) & (llrs >= around[:-2]) & (llrs >= around[2:]))
    columns = rows + 1 - lengths[rows, takes], rows + 1, digits[takes], llrs[rows, takes], fits[rows, takes]
    found = list(map(Spotted, *(column.tolist() for column in columns)))
    return [one for digit in range(10) for one in _winners(one for one in found if one.digit == digit)]


def surely_heard(found: Sequence[Spotted]) -> list[Spotted]:
    return [one for one in _winners(found) if one.fit >= SURE_FIT]


def answer_among(found: Sequence[Spotted], asked: Sequence[int]) -> list[Spotted] | None:
    """The asked digits in order, if each beats its rivals and no other digit is between them."""
    clear = [
        one
        for one in found
        if not any(
            one.digit != rival.digit and rival.llr > one.llr - RIVAL_MARGIN and one.overlaps(rival) for rival in found
        )
    ]
    sure = surely_heard(found)

    def between(start_row: float, one: Spotted) -> int:
        return sum(start_row < other.end_row < one.end_row and not other.overlaps(one) for other in sure)

    chains = {one: [one] for one in clear if one.digit == asked[0] and between(-np.inf, one) <= MOST_BEFORE}
    for digit in asked[1:]:
        chains = {
            one: [*chain, one]
            for last, chain in sorted(chains.items())
            for one in clear
            if one.digit == digit
            and one.end_row > last.end_row
            and not one.overlaps(last)
            and not between(last.end_row, one)
        }
    return max(chains.values(), key=lambda chain: sum(one.llr for one in chain), default=None)
