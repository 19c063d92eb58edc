"""Find the speech in a person's recordings, and say whether it is good enough to enrol."""

from collections.abc import Iterable, Iterator, Sequence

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


def _streams(recordings: Iterable[Floats]) -> Iterator[list[Floats]]:
    """Recordings of single words are too short to learn a noise from, so they are heard as one stream."""
    short = []
    for recording in recordings:
        if len(recording) >= SHORT_RECORDING_S * RATE_HZ:
            yield [recording]
        elif len(recording):
            short.append(recording - recording.mean())
    yield short


def spoken_s(utterances: Iterable[Utterance]) -> float:
    return sum(utterance.counted_s for utterance in utterances)


def find_speech(bundle: Bundle, recordings: Iterable[Floats]) -> list[Utterance]:
    found: list[Utterance] = []
    for stream in _streams(recordings):
        found += [one for one in bundle.fresh_endpointer().utterances(stream) if one.speech_s >= STRAY_SPEECH_S]
        if sum(one.duration_s for one in found) > MOST_S:
            raise EnrolmentError(f"more than {MOST_S // 60} minutes of speech; a minute or two is plenty")
    return found


def speech_pieces(utterances: Iterable[Utterance]) -> list[Floats]:
    return pieces_of(np.concatenate([one.samples - one.samples.mean() for one in utterances]))


def is_clipped(samples: Floats) -> bool:
    """Speech is rarely near its peak; clipped speech sits there, even after resampling or turning down."""
    size = np.abs(samples - samples.mean())
    return bool(np.mean(size > 0.7 * np.quantile(size, 0.999)) > CLIPPED_SHARE)


def usable_speech(utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[str]]:
    """The utterances to enrol, and warnings. It refuses, with the reason, if they do not suffice."""
    usable = [utterance for utterance in utterances if not is_clipped(utterance.samples)]
    total_s, usable_s = spoken_s(utterances), spoken_s(usable)
    if not utterances:
        raise EnrolmentError("no speech found: the recordings are silent, only noise, or too short")
    if total_s < FEWEST_S:
        raise EnrolmentError(f"too short: {total_s:.1f} s of speech found; {FEWEST_S} s is the least, 30 s is good")
    if usable_s < max(FEWEST_S, total_s / 2):
        raise EnrolmentError(f"badly clipped: {total_s - usable_s:.0f} s of {total_s:.0f} s; record at a lower gain")
    warnings = []
    if len(usable) < len(utterances):
        warnings.append(f"{total_s - usable_s:.1f} s of clipped speech was left out")
    if usable_s < ADVISED_S:
        warnings.append(f"under {ADVISED_S} s of speech means more refusals; add some with --add")
    if np.median([utterance.snr_db for utterance in usable]) < NOISY_SNR_DB:
        warnings.append("the recordings are noisy; quieter ones mean fewer refusals")
    return usable, warnings
