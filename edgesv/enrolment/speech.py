"""Find the speech in a person's recordings, and say whether it is good enough to enrol."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edgesv.augment.augmenter import pieces_of
from edgesv.decision.backend import STRAY_SPEECH_S
from edgesv.errors import EnrolmentError
from edgesv.store.bundle import Bundle
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.utterance import Utterance

FEWEST_S, ADVISED_S, MOST_S = 5, 20, 1800
SHORT_RECORDING_S = 2
CLIPPED_SHARE = 0.12
NOISY_SNR_DB = 10
MOST_SOUND_RATIO, NOTED_SOUND_S = 2, 2
NAMED_PLACES = 5


class Found(NamedTuple):
    source: str
    utterance: Utterance


def _streams(recordings: Iterable[tuple[str, Floats]]) -> Iterator[tuple[str, list[Floats]]]:
    """Recordings of single words are too short to learn a noise from, so they are heard as one stream."""
    short = []
    for source, recording in recordings:
        if len(recording) >= SHORT_RECORDING_S * RATE_HZ:
            yield source, [recording]
        elif len(recording):
            short.append(recording - recording.mean())
    yield "the short recordings", short


def spoken_s(utterances: Iterable[Utterance]) -> float:
    return sum(utterance.counted_s for utterance in utterances)


def find_speech(bundle: Bundle, recordings: Iterable[tuple[str, Floats]]) -> list[Found]:
    """Each recording comes with the name to call it by."""
    found: list[Found] = []
    for source, stream in _streams(recordings):
        utterances = bundle.fresh_endpointer().utterances(stream)
        found += [Found(source, one) for one in utterances if one.speech_s >= STRAY_SPEECH_S]
        if sum(one.duration_s for _, one in found) > MOST_S:
            raise EnrolmentError(f"more than {MOST_S // 60} minutes of speech; a minute or two is plenty")
    return found


def places(found: Sequence[Found]) -> str:
    named = [f"{source} at {one.start_s:.0f} s" for source, one in found[:NAMED_PLACES]]
    return ", ".join(named) + (f" and {len(found) - NAMED_PLACES} more" if found[NAMED_PLACES:] else "")


def speech_pieces(utterances: Iterable[Utterance]) -> list[Floats]:
    return pieces_of(np.concatenate([one.samples - one.samples.mean() for one in utterances]))


def is_clipped(samples: Floats) -> bool:
    """Speech is rarely near its peak; clipped speech sits there, even after resampling or turning down."""
    size = np.abs(samples - samples.mean())
    return bool(np.mean(size > 0.7 * np.quantile(size, 0.999)) > CLIPPED_SHARE)


def usable_speech(found: Sequence[Found]) -> tuple[list[Found], list[str]]:
    """The utterances to enrol, and warnings. It refuses, with the reason, if they do not suffice."""
    if not found:
        raise EnrolmentError("no speech found: the recordings are silent, only noise, or too short")
    sounds = [one for one in found if not one.utterance.is_clear]
    clipped = [one for one in found if one.utterance.is_clear and is_clipped(one.utterance.samples)]
    usable = [one for one in found if one.utterance.is_clear and not is_clipped(one.utterance.samples)]
    sounds_s, clipped_s, usable_s = (spoken_s(one for _, one in some) for some in (sounds, clipped, usable))
    speech_s = clipped_s + usable_s
    if sounds_s > MOST_SOUND_RATIO * speech_s:
        raise EnrolmentError(f"mostly not speech, or not clear speech: {places(sounds)}")
    if speech_s < FEWEST_S:
        raise EnrolmentError(f"too short: {speech_s:.1f} s of speech found; {FEWEST_S} s is the least, 30 s is good")
    if usable_s < max(FEWEST_S, speech_s / 2):
        raise EnrolmentError(f"badly clipped: {clipped_s:.0f} s of {speech_s:.0f} s; record at a lower gain")
    warnings = []
    if sounds_s >= NOTED_SOUND_S:
        warnings.append(f"{sounds_s:.1f} s that is not clear speech was left out: {places(sounds)}")
    if clipped:
        warnings.append(f"{clipped_s:.1f} s of clipped speech was left out: {places(clipped)}")
    if usable_s < ADVISED_S:
        warnings.append(f"under {ADVISED_S} s of speech means more refusals; add some with --add")
    if np.median([one.snr_db for _, one in usable]) < NOISY_SNR_DB:
        warnings.append("the recordings are noisy; quieter ones mean fewer refusals")
    return usable, warnings
