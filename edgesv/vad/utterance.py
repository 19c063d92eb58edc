"""A stretch of speech with the noise around it: what every scorer takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgesv.units import FRAMES_PER_S, Flags, Floats
from edgesv.vad.max_rule import SILENCE_LLR
from edgesv.vad.noise_model import NoiseModel

CLEAR_FROM, CLEAR_ALLOWANCE_DB = 2.5, 2.0
SNR_RANGE_DB = (-10.0, 40.0)


@dataclass(frozen=True)
class Utterance:
    """`bands` and `llrs` have a row a frame. `samples` are those of the same frames."""

    start_s: float
    end_s: float
    samples: Floats
    bands: Floats
    llrs: Floats
    noise: NoiseModel
    ended: bool = True

    @cached_property
    def counted(self) -> Flags:
        """The frames that the max rule lets count."""
        return self.llrs[:, 0] > 0

    @property
    def audible(self) -> Flags:
        """The frames that are not digital silence."""
        return self.llrs[:, 0] > SILENCE_LLR

    @cached_property
    def speech_s(self) -> float:
        """Time in frames that are more like speech than like the noise or any other sound."""
        return int(np.count_nonzero(self.llrs[:, 1] > 0)) / FRAMES_PER_S

    @property
    def duration_s(self) -> float:
        return len(self.bands) / FRAMES_PER_S

    @cached_property
    def snr_db(self) -> float:
        """The mean of the bands' SNRs, so rumble below the voice weighs little."""
        excess = np.maximum(self.bands.mean(axis=0) / self.noise.power - 1, 1e-9)
        return float(np.clip(10 * np.log10(excess), *SNR_RANGE_DB).mean())

    @cached_property
    def peak_speech_llr(self) -> float:
        """How far its best second is more like speech than like anything else: under 2 for most noises."""
        return float(np.convolve(self.llrs[:, 1], np.ones(FRAMES_PER_S), "same").max()) / FRAMES_PER_S

    @property
    def is_clear(self) -> bool:
        """It sounds like speech, and stands further above the noise than the noise itself swings."""
        return self.peak_speech_llr >= CLEAR_FROM and self.snr_db >= self.noise.swing_db - CLEAR_ALLOWANCE_DB

    @classmethod
    def joined(cls, parts: Sequence["Utterance"]) -> "Utterance":
        return replace(
            max(parts, key=lambda part: part.speech_s),
            start_s=parts[0].start_s,
            end_s=parts[-1].end_s,
            samples=np.concatenate([part.samples for part in parts]),
            bands=np.concatenate([part.bands for part in parts]),
            llrs=np.concatenate([part.llrs for part in parts]),
        )
