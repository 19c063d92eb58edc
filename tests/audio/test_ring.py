import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesv.audio.ring import RingBuffer


@given(st.integers(1, 20), st.lists(st.integers(0, 50), max_size=20))
def test_it_holds_the_latest_rows_whatever_the_blocks(capacity, sizes):
    ring, stream = RingBuffer(capacity), np.arange(sum(sizes), dtype=np.float32)
    for size in sizes:
        ring.append(stream[ring.end : ring.end + size])
        start = max(0, ring.end - capacity)
        assert ring.span(start, ring.end).tolist() == stream[start : ring.end].tolist()


def test_rows_that_are_gone_cannot_be_read():
    ring = RingBuffer(4)
    ring.append(np.ones(10))
    with pytest.raises(IndexError):
        ring.span(5, 10)
