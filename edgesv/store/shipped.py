"""The files that come with edgesv and belong to no home."""

from functools import cache
from pathlib import Path

from edgesv.store.archive import read_model_file, unpack
from edgesv.vad.speech_net import SpeechNet

DATA = Path(__file__).parents[1] / "data"


@cache
def speech_net() -> SpeechNet:
    path = DATA / "speech_net.npz"
    with unpack(read_model_file(path), "speech network", path) as (_, arrays):
        return SpeechNet.from_arrays(arrays)
