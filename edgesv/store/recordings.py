"""The speech that a model was learnt from, kept only with consent so that the model can be made anew."""

from collections.abc import Sequence

import numpy as np

from edgesv.store.archive import pack, unpack
from edgesv.units import Floats

KIND, FULL_SCALE = "recording", 2**15 - 1


def packed_recording(pieces: Sequence[Floats]) -> bytes:
    wave = np.concatenate(pieces)
    step = float(np.abs(wave).max()) / FULL_SCALE
    return pack(KIND, {"step": step}, {"samples": np.round(wave / step).astype(np.int16)})


def unpacked_recording(data: bytes, label: object) -> Floats:
    with unpack(data, KIND, label) as (header, arrays):
        return np.asarray(arrays["samples"] * header["step"], np.float32)
