"""Compare two clips, or embed one, with no home."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from edgesv.audio.intake import Audio, samples_of
from edgesv.blas import on_one_thread
from edgesv.decision.backend import SHORTEST_SPEECH_S, STRAY_SPEECH_S
from edgesv.enrolment.speech import speech_pieces, spoken_s
from edgesv.enrolment.voiceprints import voiceprint_for
from edgesv.errors import AudioError, ConfigError, ModelError
from edgesv.speaker.normalisation import unit
from edgesv.store.bundle import Bundle
from edgesv.store.creation import choose_models
from edgesv.store.profile import load_profile
from edgesv.store.voices import Voice
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.bare_clips import BARE_CLIP_S, in_quiet
from edgesv.vad.utterance import Utterance

VOICEPRINT_UTTERANCES = 24


@dataclass(frozen=True)
class Comparison:
    """`score` is a log-likelihood ratio in nats. `same_speaker` says that it reaches the `threshold`."""

    same_speaker: bool
    score: float
    threshold: float


@cache
def _models(confirm_model: str | Path | None) -> Bundle:
    return choose_models(load_profile("default"), confirm_model, None)[1]


def _speech(bundle: Bundle, audio: Audio, sample_rate: int) -> list[Utterance]:
    samples = samples_of(audio, sample_rate)
    for scene in [samples, in_quiet(samples)] if 0 < len(samples) <= BARE_CLIP_S * RATE_HZ else [samples]:
        found = [one for one in bundle.fresh_endpointer().utterances([scene]) if one.speech_s >= STRAY_SPEECH_S]
        if sum(one.speech_s for one in found) >= SHORTEST_SPEECH_S and any(one.is_clear for one in found):
            return found
    raise AudioError(f"{audio if isinstance(audio, str | Path) else 'a clip'}: too little clear speech")


@on_one_thread
def compare(
    first: Audio,
    second: Audio,
    confirm_model: str | Path | None = "campplus",
    false_accept_percent: float = 0.1,
    sample_rate: int = RATE_HZ,
) -> Comparison:
    """Whether one person speaks in `first` and `second`. The longer is enrolled, and the other tries that door.

    Each is a path, or mono samples at `sample_rate` Hz as an array or 16-bit PCM bytes. `false_accept_percent` is how
    often two people may be taken for one. `confirm_model` is downloaded once; with None, the mixtures decide alone.
    Raises AudioError for a clip with too little speech.
    """
    if not 0.001 <= false_accept_percent <= 5:
        raise ConfigError("`false_accept_percent` must be from 0.001 to 5")
    bundle = _models(confirm_model)
    tried, enrolled = sorted((_speech(bundle, audio, sample_rate) for audio in (first, second)), key=spoken_s)
    enrolled = enrolled[:VOICEPRINT_UTTERANCES]
    pieces = speech_pieces(enrolled)
    pieces = pieces if len(pieces) > 1 else np.array_split(pieces[0], 2)  # the threshold asks how alike they are
    backend = replace(bundle, voices={"": Voice().add(voiceprint_for(bundle, pieces), spoken_s(enrolled))}).backend
    if not backend.is_calibrated:
        raise ModelError(f"{confirm_model}: no shipped threshold fits it; compare embeddings instead")
    score = (backend.score_all(tried) or {"": -100.0})[""]
    threshold = float(backend.thresholds(false_accept_percent / 100)[0])
    return Comparison(score >= threshold, score, threshold)


@on_one_thread
def embed(audio: Audio, confirm_model: str | Path = "campplus", sample_rate: int = RATE_HZ) -> Floats:
    """The embedding of the speech in `audio` by `confirm_model`, of unit length. Their cosines are not calibrated.

    `audio` is a path, or mono samples at `sample_rate` Hz as an array or 16-bit PCM bytes. Raises AudioError if it has
    too little speech.
    """
    bundle = _models(confirm_model)
    assert bundle.confirm_model
    return unit(np.sum([bundle.confirm_model.statistics(one) for one in _speech(bundle, audio, sample_rate)], axis=0))
