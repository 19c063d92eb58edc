import numpy as np
import pytest

from edgesv.words.alignment import Lattice, chain_cost, loop_cost, spotting_costs

WORDS = [np.array([1, 2, 3]), np.array([7, 8, 9])]
SAID = np.array([0, 1, 2, 2, 3, 0, 0, 7, 9])


def costs(words):
    return np.abs(SAID[:, None] - np.concatenate(words)).astype(np.float32)


def test_a_chain_pays_only_for_warping_when_the_order_is_right():
    lattice, pauses, slots = Lattice([3, 3], 0.25), SAID.astype(np.float32), np.array([0, 1])
    assert chain_cost(lattice, costs(WORDS), pauses, slots, 1) == 2.5
    assert loop_cost(lattice, costs(WORDS), pauses, 1) == 2.5
    assert chain_cost(lattice, costs(WORDS[::-1]), pauses, slots, 1) > 15


def test_spotting_finds_a_template_anywhere():
    found = spotting_costs([costs([word]).T for word in (np.array([2, 3, 0, 0]), np.array([5, 5]))], 0)
    assert found == pytest.approx([0, 2])
