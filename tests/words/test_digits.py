"""The digit decoder, on scripted LLRs."""

import numpy as np
import pytest

from edgesv.words.alignment import Lattice
from edgesv.words.digits import DigitDecoder, Spotted, answer_among

ROWS = 12


class Scripted:
    """Two takes of each digit. What is heard is already the LLRs."""

    lengths = np.array([ROWS] * 18 + [2 * ROWS] * 2)

    def lattice(self):
        return Lattice(self.lengths)

    def llrs(self, heard):
        return heard, np.full(len(heard), -0.5)


def sound(fits):
    """A word that fits these takes so well, as far as its ROWS go."""
    heard = np.full((ROWS, Scripted.lengths.sum()), -3.0)
    for take, fit in fits.items():
        heard[np.arange(ROWS), take * ROWS + np.arange(ROWS)] = fit
    return heard


def decoded(*sounds, expected=()):
    decoder = DigitDecoder(Scripted(), np.arange(10).repeat(2), expected)
    for heard in sounds:
        decoder.advance(heard)
    return decoder


def test_the_reading_is_the_same_however_the_stream_is_cut():
    stream = np.concatenate([sound({8: 3, 9: 3}), sound({}), sound({14: 2, 15: 2, 2: 1})])
    assert decoded(stream).words == [Spotted(0, 12, 4, 36, 3), Spotted(24, 36, 7, 24, 2)]
    assert decoded(*np.split(stream, [5, 6, 30])).words == decoded(stream).words


def test_one_lucky_take_loses_to_two_good_ones_but_counts_alone():
    assert [word.digit for word in decoded(sound({0: 3, 2: 2.5, 3: 2.5})).words] == [1]
    assert [word.digit for word in decoded(sound({0: 3})).words] == [0]


@pytest.mark.parametrize(
    ("fit", "rival", "expected", "heard"),
    [
        (2.2, 2.5, (4, 0), [4, 0]),
        (2.2, 2.5, (), [4, 1]),
        (2.2, 2.5, (4, 7, 0), [4, 1]),
        (1.8, 2.5, (4, 0), [4, 1]),
        (0.4, -3, (4, 0), [4]),
    ],
    ids=["in doubt", "not expected", "not its turn", "in no doubt", "no digit in itself"],
)
def test_the_expected_digit_gets_the_benefit_of_the_doubt(fit, rival, expected, heard):
    decoder = decoded(sound({8: 3, 9: 3}), sound({0: fit, 1: fit, 2: rival, 3: rival}), expected=expected)
    assert [word.digit for word in decoder.words] == heard


@pytest.mark.parametrize(("fit", "rival", "is_clear"), [(3, 2.9, True), (1.2, 1.1, False), (1.2, -3, True)])
def test_a_digit_that_fits_poorly_must_lead_its_rivals(fit, rival, is_clear):
    decoder = decoded(sound({0: fit, 1: fit, 2: rival, 3: rival}))
    assert decoder.is_clear(decoder.words[0]) == is_clear


@pytest.mark.parametrize("is_a_start", [False, True])
def test_a_word_is_not_settled_while_it_may_be_the_start_of_a_longer_digit(is_a_start):
    decoder = decoded(sound({0: 2, 1: 2, 18: 2}))
    assert not decoder.is_settled(decoder.words[0])
    decoder.advance(sound({19: 2 if is_a_start else -3})[:3])
    assert decoder.is_settled(decoder.words[0]) != is_a_start


@pytest.mark.parametrize(
    ("said", "passes"),
    [
        ("47", True),
        ("147", True),
        ("447", True),
        ("471", True),
        ("4u7", True),
        ("417", False),
        ("1247", False),
        ("74", False),
    ],
)
def test_only_a_faint_sound_may_come_between_the_digits(said, passes):
    words = [
        Spotted(at, at + 1, 1, 8, 0.5) if word == "u" else Spotted(at, at + 1, int(word), 60, 3)
        for at, word in enumerate(said)
    ]
    assert bool(answer_among(words, (4, 7))) == passes


def test_a_faint_sound_does_not_stand_in_for_a_digit():
    words = [Spotted(at, at + 1, at, 20 * fit, fit) for at, fit in enumerate((3, 0.6, 3))]
    assert answer_among(words, (0, 1, 2)) is None
