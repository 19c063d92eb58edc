"""The files that come with edgesv and belong to no home."""

from functools import cache
from pathlib import Path

from edgesv.features.tdnn import Tdnn
from edgesv.store.archive import read_model_file, under, unpack
from edgesv.vad.speech_net import SpeechNet
from edgesv.words.word_net import WordNet

DATA = Path(__file__).parents[1] / "data"


@cache
def speech_net() -> SpeechNet:
    path = DATA / "speech_net.npz"
    with unpack(read_model_file(path), "speech network", path) as (_, arrays):
        return SpeechNet(Tdnn.from_arrays(arrays))


@cache
def word_net() -> WordNet:
    path = DATA / "word_net.npz"
    with unpack(read_model_file(path), "word network", path) as (_, arrays):
        heard, take = (Tdnn.from_arrays(under(name, arrays)) for name in ("heard", "take"))
        return WordNet(heard, take, arrays["common_sounds"].astype("float32"))
