"""Cut a run of words at its pauses: counting, a string of digits, or a passphrase said again and again."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edgesv.errors import EnrolmentError
from edgesv.store.bundle import Bundle
from edgesv.units import FRAMES_PER_S, RATE_HZ, Floats, runs_of
from edgesv.vad.utterance import Utterance

LONGEST_MEMO_S = 180
SMOOTHING_FRAMES, PAD_FRAMES, BLIP_FRAMES = 5, 12, 6
SPOKEN_RANGE_DB, FULL_DEPTH_DB = 15, 10
# A pause is measured by its length times its depth. The closure of a stop consonant is a small one.
LEAST_PAUSE_S, LONGEST_PAUSE_S, PAUSE_SHARE = 0.08, 1.5, 0.5


def whole(bundle: Bundle, recording: Floats) -> Utterance:
    if len(recording) > LONGEST_MEMO_S * RATE_HZ:
        raise EnrolmentError(f"longer than {LONGEST_MEMO_S // 60} minutes")
    endpointer = bundle.fresh_endpointer(math.ceil(len(recording) / RATE_HZ))
    if not list(endpointer.utterances([recording])):
        raise EnrolmentError("no speech found")
    return endpointer.stretch(0)


def _depths(speech: Utterance) -> Floats:
    """For each frame: 0 in a word, and up to 1 in a pause."""
    excess = np.sqrt(np.maximum(speech.bands - 2 * speech.noise.power, 0)).mean(axis=1)
    level_db = 20 * np.log10(np.convolve(excess, np.ones(SMOOTHING_FRAMES), "same") + 1e-20)
    is_speech = np.convolve(speech.logits > 0, np.ones(4 * PAD_FRAMES), "same") > 0  # a knock is no word
    floor_db = np.quantile(level_db[is_speech] if is_speech.any() else level_db, 0.9) - SPOKEN_RANGE_DB
    return np.where(is_speech, np.clip((floor_db - level_db) / FULL_DEPTH_DB, 0, 1), 1)


def cut_at_pauses(speech: Utterance, count: int) -> tuple[list[Utterance], int]:
    """Cut at the `count` − 1 largest pauses, or at fewer if there are no more. Also how many words it seems to hold."""
    depths = _depths(speech)
    if not (runs := [run for run in runs_of(depths == 0) if run[1] - run[0] >= BLIP_FRAMES]):
        return [], 0
    pauses_s = np.array([depths[one[1] : other[0]].sum() / FRAMES_PER_S for one, other in pairwise(runs)])
    largest = [at for at in np.argsort(-pauses_s)[: count - 1].tolist() if pauses_s[at] >= LEAST_PAUSE_S]
    usual_s = min(float(np.median(pauses_s[largest])), LONGEST_PAUSE_S) if largest else math.inf
    seeming = 1 + int((pauses_s >= max(LEAST_PAUSE_S, PAUSE_SHARE * usual_s)).sum())
    cuts = sorted(largest)
    middles = [0, *((runs[at][1] + runs[at + 1][0]) // 2 for at in cuts), len(depths)]
    spans = zip([-1, *cuts], [*cuts, len(runs) - 1], pairwise(middles), strict=True)
    takes = [
        speech.part(max(low, runs[before + 1][0] - PAD_FRAMES), min(high, runs[last][1] + 2 * PAD_FRAMES))
        for before, last, (low, high) in spans
    ]
    return [Utterance.joined([take]) for take in takes], seeming


def mislabelled(bundle: Bundle, takes: Sequence[tuple[int, Utterance]]) -> list[int]:
    """The takes that are more like some other digit than like any other take of their own."""
    matcher, digits = bundle.vocabulary.matcher, np.array([digit for digit, _ in takes])
    templates = matcher.templates([matcher.pooling.take(take) for _, take in takes])
    fits = np.array([matcher.fits(take, templates) for _, take in takes])
    np.fill_diagonal(fits, -np.inf)
    has_another = np.bincount(digits)[digits] > 1
    return np.flatnonzero(has_another & (digits[(fits + fits.T).argmax(axis=1)] != digits)).tolist()
