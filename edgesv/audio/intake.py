"""Take audio as programs hold it: a path, an array at its sample rate, or 16-bit PCM bytes."""

import os
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from edgesv.audio.files import read_audio, stream_audio
from edgesv.audio.resampler import Resampler, require_rate
from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

Block = ArrayLike | bytes
Audio = str | os.PathLike[str] | Block
PCM_TYPES = bytes, bytearray, memoryview
PCM_FULL_SCALE = 2**15


class Intake:
    """Turns one stream's blocks into the pipeline's samples."""

    def __init__(self, sample_rate: int = RATE_HZ) -> None:
        require_rate(sample_rate, "sample_rate")
        self._resample, self._odd_byte = Resampler(sample_rate), b""

    def __call__(self, block: Block) -> Floats:
        if isinstance(block, PCM_TYPES):
            data = self._odd_byte + bytes(block)
            block, self._odd_byte = np.frombuffer(data, "<i2", len(data) // 2), data[len(data) // 2 * 2 :]
        samples = np.asarray(block)
        if samples.ndim != 1 or samples.dtype.kind not in "fiu":
            raise AudioError(f"a block must be one channel of samples, not {samples.dtype} of shape {samples.shape}")
        floats = samples.astype(np.float32, copy=False)
        return self._resample(floats / PCM_FULL_SCALE if samples.dtype == np.int16 else floats)

    def rest(self) -> Floats:
        """What the resampler still holds when the stream ends."""
        return self._resample(np.zeros(0, np.float32), last=True)


def is_one_recording(audio: object) -> bool:
    return isinstance(audio, (str, os.PathLike, np.ndarray, *PCM_TYPES))


def blocks_of(audio: Audio | Iterable[Block], sample_rate: int = RATE_HZ) -> Iterator[Floats]:
    """Of one recording, or of a stream of blocks. A file has its own rate."""
    if isinstance(audio, str | os.PathLike):
        yield from stream_audio(os.fspath(audio))
        return
    intake = Intake(sample_rate)
    yield from map(intake, [audio] if is_one_recording(audio) else audio)  # type: ignore[arg-type]
    yield intake.rest()


def samples_of(audio: Audio, sample_rate: int = RATE_HZ) -> Floats:
    if isinstance(audio, str | os.PathLike):
        return read_audio(os.fspath(audio))
    samples = np.concatenate(list(blocks_of([audio], sample_rate)))
    if not np.isfinite(samples).all():
        raise AudioError("the samples are not all numbers (NaN or infinity)")
    return samples
