"""Decode a person's digits from a stream, and say whether they are the ones asked for."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from edgesv.units import Floats, Ints
from edgesv.words.matcher import Templates

WORD_COST = 6.0  # in nats: by this much a digit must beat the filler
EXPECTED_NATS = 6.0  # the head start, among those that beat the filler, of the digit that was asked for next
SURE_FIT = 1.0  # an LLR a row
STRAY_SHARE = 0.3  # of the answer's own fit: what fits less is no digit, but an "um" or someone else's talk
# A clear digit fits well in itself, or leads every rival at its place by the nats that its fit lacks.
CLEAR_FIT, NATS_PER_FIT = 2.0, 6.0
NEARBY_ROWS, SETTLED_ROWS = 8, 2
MOST_BEFORE = 1  # a word that sounds like a digit, or the first digit said twice


class Spotted(NamedTuple):
    start_row: int
    end_row: int
    digit: int
    llr: float
    fit: float


class _Reading(NamedTuple):
    total: float
    words: tuple[Spotted, ...]
    expected: tuple[int, ...]  # the digits still to come


class DigitDecoder:
    """The likeliest reading of all that was heard, as digits with filler between, so each digit has beaten its rivals.

    A digit scores the mean of its two best takes, since one take may fit another word by chance.
    """

    def __init__(self, templates: Templates, digits: Ints, expected: Sequence[int] = ()) -> None:
        """`digits` are those of the takes. The `expected` ones, each in its turn, get the benefit of the doubt."""
        self._templates, self._lattice, self._digits = templates, templates.lattice(), digits
        self._is_take_of = digits == np.arange(10)[:, None]
        self._earlier_llrs = np.full((NEARBY_ROWS, len(digits)), -np.inf)
        self._readings = [_Reading(0, (), tuple(expected))]  # of each number of rows
        self._totals = [[-np.inf] * 10]  # of the best reading that ends at that row, with each digit

    @property
    def rows(self) -> int:
        return len(self._readings) - 1

    @property
    def words(self) -> list[Spotted]:
        return list(self._readings[-1].words)

    def advance(self, heard: Floats) -> None:
        llrs, lengths = self._lattice.advance(*self._templates.llrs(heard))
        padded = np.concatenate([self._earlier_llrs, llrs])
        self._earlier_llrs = padded[-NEARBY_ROWS:]
        nearby = np.max([padded[back:][: len(llrs)] for back in range(NEARBY_ROWS + 1)], axis=0)
        own, own_nearby = (np.where(self._is_take_of, one[:, None], -np.inf) for one in (llrs, nearby))
        best = own.max(axis=2)
        # A second way to say a digit may have one take, which the others must not sink.
        scores = (best + np.clip(np.partition(own_nearby, -2)[..., -2], best / 2, best)) / 2
        takes = own.argmax(axis=2)
        columns = scores, np.take_along_axis(lengths, takes, axis=1), scores / self._templates.lengths[takes]
        for row in zip(*(column.tolist() for column in columns), strict=True):
            self._extend(*row)

    def _extend(self, llrs: list[float], lengths: list[int], fits: list[float]) -> None:
        """By one row, given the best path that ends in it for each digit."""
        readings, end = self._readings, len(self._readings)
        befores = [readings[end - min(max(rows, 1), end)] for rows in lengths]
        totals = [
            before.total + llr - WORD_COST + EXPECTED_NATS * (llr > WORD_COST and digit in before.expected[:1])
            for digit, (llr, before) in enumerate(zip(llrs, befores, strict=True))
        ]
        self._totals.append(totals)
        if (total := max(totals)) <= readings[-1].total:
            readings.append(readings[-1])
            return
        digit = totals.index(total)
        word = Spotted(end - lengths[digit], end, digit, llrs[digit], fits[digit])
        _, words, expected = befores[digit]
        readings.append(_Reading(total, (*words, word), expected[1:] if digit in expected[:1] else expected))

    def is_clear(self, word: Spotted) -> bool:
        around = self._totals[max(0, word.end_row - NEARBY_ROWS) : word.end_row + SETTLED_ROWS + 1]
        lead = self._totals[word.end_row][word.digit] - np.delete(around, word.digit, axis=1).max()
        return bool(lead >= NATS_PER_FIT * (CLEAR_FIT - word.fit))

    def is_settled(self, word: Spotted) -> bool:
        """It has ended, and is not the start of another digit that is still being said."""
        if self.rows - word.end_row < SETTLED_ROWS:
            return False
        llrs, lengths = self._lattice.unfinished()
        is_rival = (np.abs(self.rows - lengths - word.start_row) <= NEARBY_ROWS) & (self._digits != word.digit)
        return bool((llrs[is_rival] < word.llr).all())


def surely_heard(words: Sequence[Spotted]) -> list[Spotted]:
    return [one for one in words if one.fit >= SURE_FIT]


def answer_among(words: Sequence[Spotted], asked: Sequence[int]) -> list[Spotted] | None:
    """The asked digits in order, with no other digit between them."""
    answer: list[Spotted] = []
    for one in reversed(words):  # from the end, so that a first digit said twice counts as a word before
        if len(answer) < len(asked) and one.digit == asked[-1 - len(answer)]:
            answer.insert(0, one)
    if len(answer) < len(asked):
        return None
    stray_fit = STRAY_SHARE * median(one.fit for one in answer)
    if min(one.fit for one in answer) < stray_fit:
        return None
    others = [one for one in words if one not in answer and one.fit >= stray_fit and one < answer[-1]]
    return answer if len(others) <= MOST_BEFORE and all(one < answer[0] for one in others) else None
