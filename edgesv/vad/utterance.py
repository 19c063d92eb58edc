"""A stretch of speech with the noise around it: what every scorer takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, Flags, Floats, level_dbfs
from edgesv.vad.max_rule import SILENCE_LLR
from edgesv.vad.noise_model import NoiseModel

CLEAR_LOGIT = 2.5
SNR_RANGE_DB = (-10.0, 40.0)
BURST_FRAMES = 10

_BURST = np.full(BURST_FRAMES, 1 / BURST_FRAMES, np.float32)


def bursts_of(scores: Floats) -> Floats:
    """The mean of each run of frames as long as a short syllable."""
    return np.correlate(scores, _BURST)


@dataclass(frozen=True)
class Utterance:
    """`bands`, the max rule's `llrs` and the speech network's `logits` have a row a frame, and `samples` span them."""

    start_s: float
    end_s: float
    samples: Floats
    bands: Floats
    llrs: Floats
    logits: Floats
    noise: NoiseModel
    ended: bool = True

    @cached_property
    def counted(self) -> Flags:
        """The frames that the max rule lets count."""
        return self.llrs > 0

    @property
    def counted_s(self) -> float:
        return int(np.count_nonzero(self.counted)) / FRAMES_PER_S

    @property
    def audible(self) -> Flags:
        """The frames that are not digital silence."""
        return self.llrs > SILENCE_LLR

    @cached_property
    def speech_s(self) -> float:
        """Time in frames that stand out of the noise and are more like speech than like any other sound."""
        return int(np.count_nonzero(self.counted & (self.logits > 0))) / FRAMES_PER_S

    @property
    def duration_s(self) -> float:
        return len(self.bands) / FRAMES_PER_S

    @cached_property
    def level_dbfs(self) -> float:
        return level_dbfs(self.samples)

    @cached_property
    def snr_db(self) -> float:
        """The mean of the bands' SNRs, so rumble below the voice weighs little."""
        excess = np.maximum(self.bands.mean(axis=0) / self.noise.power - 1, 1e-9)
        return float(np.clip(10 * np.log10(excess), *SNR_RANGE_DB).mean())

    @cached_property
    def peak_speech_logit(self) -> float:
        """How sure the network is of the best second."""
        return float(np.convolve(self.logits, np.ones(FRAMES_PER_S), "same").max()) / FRAMES_PER_S

    @property
    def is_clear(self) -> bool:
        """It is surely a voice near the microphone."""
        return self.peak_speech_logit >= CLEAR_LOGIT

    @property
    def is_murmur(self) -> bool:
        """Not even a syllable is clear, as in a crowd's talk."""
        return bool(bursts_of(self.logits).max() < CLEAR_LOGIT)

    def part(self, start: int, stop: int) -> "Utterance":
        """Those frames alone."""
        overlap = len(self.samples) - len(self.bands) * HOP_SAMPLES
        rows = {name: getattr(self, name)[start:stop] for name in ("bands", "llrs", "logits")}
        samples = self.samples[start * HOP_SAMPLES : stop * HOP_SAMPLES + overlap]
        return replace(self, start_s=self.start_s + start / FRAMES_PER_S, samples=samples, **rows)

    @classmethod
    def joined(cls, parts: Sequence["Utterance"]) -> "Utterance":
        names = "samples", "bands", "llrs", "logits"
        return replace(
            max(parts, key=lambda part: part.speech_s),
            start_s=parts[0].start_s,
            end_s=parts[-1].end_s,
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names},  # type: ignore[arg-type]
        )
