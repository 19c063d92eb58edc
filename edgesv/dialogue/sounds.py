"""What the door plays: four short tunes, and the digits."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from edgesv.units import RATE_HZ, Floats

CueName = Literal["listening", "accepted", "refused", "locked_out"]
NOTE_S, DIGIT_GAP_S, SHORTEST_DIGIT_S = 0.11, 0.04, 0.36
PEAK, QUIET_SHARE = 0.6, 0.02
TUNES_HZ: dict[CueName, tuple[int, ...]] = {
    "listening": (880,),
    "accepted": (660, 880, 1320),
    "refused": (440, 330),
    "locked_out": (262, 262, 262, 262),
}


def tune(name: CueName) -> Floats:
    time_s = np.arange(round(NOTE_S * RATE_HZ)) / RATE_HZ
    notes = [np.sin(2 * np.pi * pitch_hz * time_s) * np.hanning(len(time_s)) for pitch_hz in TUNES_HZ[name]]
    return (PEAK * np.concatenate(notes)).astype(np.float32)


class Prompts:
    def __init__(self, waves: Sequence[Floats]) -> None:
        """`waves` are the digits 0 to 9."""
        self._digits = []
        for wave in waves:
            (loud,) = (np.abs(wave) > QUIET_SHARE * np.abs(wave).max()).nonzero()
            wave = PEAK * wave[loud[0] : loud[-1] + 1] / np.abs(wave).max()
            gap_s = max(DIGIT_GAP_S, SHORTEST_DIGIT_S - len(wave) / RATE_HZ)
            self._digits.append(np.pad(wave, (round(gap_s * RATE_HZ), 0)))

    def say(self, digits: Sequence[int]) -> Floats:
        return np.concatenate([self._digits[digit] for digit in digits])
