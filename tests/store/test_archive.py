import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesv.errors import ModelError
from edgesv.store.archive import pack, quantised, unpack

ARRAYS = {"a": np.arange(40.0)}
DATA = pack("thing", {"b": 1}, ARRAYS)


def opened(data, kind="thing"):
    with unpack(data, kind, "file.npz") as (_, arrays):
        return arrays["a"]


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255), st.booleans())
def test_damage_is_reported_or_harmless(at, flip, cut):
    try:
        found = opened(DATA[:at] + bytes([DATA[at] ^ flip]) + (b"" if cut else DATA[at + 1 :]))
    except ModelError as error:
        assert "file.npz" in str(error)
    else:
        assert found.tolist() == ARRAYS["a"].tolist()


def test_another_kind_a_newer_version_nan_and_pickles_are_refused():
    pickled = io.BytesIO()
    np.savez(pickled, header=np.array([{}], object))
    for data, kind, cause in [
        (DATA, "voice", "holds a thing"),
        (pack("thing", {"version": 2}, ARRAYS), "thing", "newer"),
        (pack("thing", {}, {"a": np.array([np.nan])}), "thing", "not numbers"),
        (pickled.getvalue(), "thing", "damaged"),
    ]:
        with pytest.raises(ModelError, match=cause):
            opened(data, kind)


def test_large_matrices_survive_eight_bits():
    matrix = np.random.default_rng(0).standard_normal((100, 1000))
    assert np.abs(np.asarray(opened(pack("thing", {}, quantised({"a": matrix})))) - matrix).max() < 0.025
