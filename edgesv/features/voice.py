"""The features of an utterance that the supervector compares."""

import numpy as np

from edgesv.features.frontend import FrontEnd
from edgesv.features.mfcc import cosines
from edgesv.units import Flags, Floats

LOWEST_GAIN = 0.15
COMPRESSION = 0.1  # a root, unlike a logarithm, leaves the valleys that noise fills with little say
MEAN_SHARE = 0.5  # the mean spectrum is half microphone and half voice
DELTAS, ACCELERATIONS = 20, 12


def shifts(rows: Floats, reach: int) -> list[Floats]:
    """`rows` delayed and advanced by up to `reach` frames, earliest first, repeating the edges."""
    padded = np.concatenate([rows[:1].repeat(reach, axis=0), rows, rows[-1:].repeat(reach, axis=0)])
    return [padded[at : at + len(rows)] for at in range(2 * reach + 1)]


class VoiceFeatures:
    """Columns: cepstra of denoised, root-compressed mel bands; their deltas and accelerations; pH."""

    def __init__(self, front_end: FrontEnd, cepstra: int, hurst: bool) -> None:
        self.filters = front_end.filters
        self.cosines = np.column_stack([np.ones(self.filters), cosines(self.filters, cepstra)]).astype(np.float32)
        self.slopes = front_end.projection(0)[self.filters :, : front_end.hurst_count if hurst else 0]

    def of(self, bands: Floats, counted: Flags, noise_power: Floats) -> Floats:
        """One row for each counted frame."""
        earlier, _, later = shifts(bands, 1)
        clean = bands * np.maximum(1 - 3 * noise_power / (earlier + bands + later), LOWEST_GAIN)
        mel = clean[:, : self.filters]
        cepstra = (mel / mel[counted].mean()) ** COMPRESSION @ self.cosines
        far_back, back, now, ahead, far_ahead = (rows[counted] for rows in shifts(cepstra, 2))
        deltas = 2 * (far_ahead - far_back) + ahead - back
        accelerations = far_ahead + far_back - 2 * now
        hurst = np.log(clean[counted, self.filters :]) @ self.slopes
        columns = [now - MEAN_SHARE * now.mean(axis=0), deltas[:, :DELTAS], accelerations[:, :ACCELERATIONS], hurst]
        return np.concatenate(columns, axis=1)
