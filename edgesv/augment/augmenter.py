"""Make utterances of speech whose place in a scene is known, as the endpointer would have heard them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesv.augment.filters import filtered
from edgesv.augment.noises import random_noise
from edgesv.augment.scenes import LEAD_FRAMES, LEAD_SAMPLES, in_noise
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SpeechDetector
from edgesv.vad.utterance import Utterance

PIECE_SAMPLES = 3 * RATE_HZ
FEWEST_COUNTED_S = 0.4
CLEAN_SNR_DB = 45


def pieces_of(speech: Floats) -> list[Floats]:
    """Equal pieces about as long as what people say at a door."""
    return np.array_split(speech, max(1, round(len(speech) / PIECE_SAMPLES)))


@dataclass(frozen=True)
class Augmenter:
    """Given a microphone's `gains`, the noise that it adds is as that microphone would hear it."""

    frame_processor: FrameProcessor
    detector: SpeechDetector
    gains: Floats | None = None

    def heard(self, scene: Floats) -> Utterance:
        """What follows the lead of a scene from `in_noise`."""
        bands, features = self.frame_processor.measure(scene)
        lead = slice(LEAD_FRAMES - 5)  # the last frames reach into the speech
        noise = self.detector.learn_noise(features[lead], bands[lead])
        llrs = self.detector.compile(noise).llrs(features[LEAD_FRAMES:])
        return Utterance(0, len(scene) / RATE_HZ, scene[LEAD_SAMPLES:], bands[LEAD_FRAMES:], llrs, llrs, noise)

    def _copy(self, piece: Floats, noise: Floats, snr_db: float) -> Utterance:
        return self.heard(in_noise(piece, noise if self.gains is None else filtered(noise, self.gains), snr_db))

    def in_quiet(self, pieces: Sequence[Floats], rng: np.random.Generator) -> list[Utterance]:
        return [
            self._copy(one, rng.standard_normal(LEAD_SAMPLES + len(one), np.float32), CLEAN_SNR_DB) for one in pieces
        ]

    def in_random_noise(
        self,
        pieces: Sequence[Floats],
        snrs_db: Sequence[float],
        rng: np.random.Generator,
        voices: Sequence[Floats] = (),
    ) -> list[Utterance]:
        """Each piece at its SNR, less any that drown."""
        copies = [
            self._copy(piece, random_noise(LEAD_SAMPLES + len(piece), rng, voices), snr_db)
            for piece, snr_db in zip(pieces, snrs_db, strict=True)
        ]
        return [copy for copy in copies if copy.counted_s >= FEWEST_COUNTED_S]
