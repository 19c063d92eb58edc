import numpy as np

from edgesv.words.alignment import Lattice

WORDS = np.array([1, 2, 3, 7, 8, 9])


def ends(*parts):
    """Two templates of three states. A row scores 4 in its own state, and 0 is a pause."""
    lattice = Lattice(np.array([3, 3]))
    found = [
        lattice.advance(np.where(np.c_[part] == WORDS, 4.0, -5.0), np.where(np.array(part) == 0, -0.5, -9))
        for part in parts
    ]
    return [np.concatenate(one) for one in zip(*found, strict=True)]


def test_a_template_is_found_anywhere_with_its_length_however_the_stream_is_cut():
    llrs, lengths = ends([5, 5, 1, 2], [3, 5, 7, 8, 9])
    assert llrs.argmax(axis=0).tolist() == [4, 8]
    assert (llrs[4, 0], lengths[4, 0]) == (12, 3)


def test_lingering_gains_nothing_and_a_pause_costs_little():
    assert ends([1, 2, 2, 2, 2, 3])[0].max() == 11.25
    assert ends([1, 0, 0, 2, 3])[0].max() == 11
    assert ends([1, 3])[0].max() == 7.5


def test_a_path_cannot_cross_from_one_template_into_the_next():
    assert ends([1, 2, 3, 8, 9])[0][-1, 1] == 7.5
