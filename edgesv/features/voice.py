"""The features of an utterance that a supervector compares."""

import numpy as np
from msgspec import Struct

from edgesv.features.frontend import FrontEnd
from edgesv.features.mfcc import cosines
from edgesv.settings import MixtureSettings
from edgesv.units import Flags, Floats

DELTAS, ACCELERATIONS = 20, 12


def shifts(rows: Floats, reach: int) -> list[Floats]:
    """`rows` delayed and advanced by up to `reach` frames, earliest first, repeating the edges."""
    padded = np.concatenate([rows[:1].repeat(reach, axis=0), rows, rows[-1:].repeat(reach, axis=0)])
    return [padded[at : at + len(rows)] for at in range(2 * reach + 1)]


class Stream(Struct, frozen=True):
    """One way of looking at a voice. A background model stores those that it was trained with."""

    lowest_gain: float  # of the spectral subtraction
    flattened: bool  # each band is divided by its mean, which takes out the microphone and the voice's timbre with it
    compression: float  # a root, unlike a logarithm, leaves the valleys that noise fills with little say
    mean_share: float  # how much of the mean cepstrum is taken off
    reach_frames: int  # of the deltas
    shift_power: float  # a root of the supervector keeps one long sound from outweighing the rest


class VoiceFeatures:
    """Columns: cepstra of denoised, root-compressed mel bands; their deltas and accelerations; pH."""

    def __init__(self, front_end: FrontEnd, stream: Stream, settings: MixtureSettings) -> None:
        self.filters, self.stream, self.max_rule = front_end.filters, stream, settings.max_rule
        self.cosines = np.column_stack([np.ones(self.filters), cosines(self.filters, settings.cepstra)]).astype(
            np.float32
        )
        self.slopes = front_end.projection(0)[self.filters :, : front_end.hurst_count if settings.hurst else 0]

    def of(self, bands: Floats, counted: Flags, noise_power: Floats) -> Floats:
        """One row for each counted frame."""
        stream, reach = self.stream, self.stream.reach_frames
        earlier, _, later = shifts(bands, 1)
        clean = bands * np.maximum(1 - 3 * noise_power / (earlier + bands + later), stream.lowest_gain)
        mel = clean[:, : self.filters]
        level = mel[counted].mean(axis=0 if stream.flattened else None)
        around = shifts((mel / level) ** stream.compression @ self.cosines, reach)
        deltas = sum(step * (around[reach + step] - around[reach - step]) for step in range(1, reach + 1))
        now = around[reach][counted]
        columns = [
            now - stream.mean_share * now.mean(axis=0),
            np.asarray(deltas)[counted, :DELTAS],
            ((around[0] + around[-1])[counted] - 2 * now)[:, :ACCELERATIONS],
            np.log(clean[counted, self.filters :]) @ self.slopes,
        ]
        return np.concatenate(columns, axis=1)
