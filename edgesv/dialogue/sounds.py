"""What the door plays: four short tunes, and the digits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from edgesv.audio.files import audio_files_in, read_audio
from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

CueName = Literal["listening", "accepted", "refused", "locked_out"]
SHIPPED_PROMPTS = Path(__file__).parents[1] / "data" / "prompts"
NOTE_S, DIGIT_GAP_S, LONGEST_DIGIT_S = 0.11, 0.2, 2.5
PEAK = 0.6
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
    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or SHIPPED_PROMPTS
        files = {path.stem: path for path in audio_files_in(folder)}
        self._digits = []
        for digit in map(str, range(10)):
            if digit not in files:
                raise AudioError(f"{folder}: no prompt for {digit}; expected files named 0.wav to 9.wav")
            wave = read_audio(files[digit])
            if len(wave) > LONGEST_DIGIT_S * RATE_HZ or not wave.any():
                raise AudioError(f"{files[digit]}: a prompt must be audible and at most {LONGEST_DIGIT_S} s")
            self._digits.append(PEAK * wave / np.abs(wave).max())

    def say(self, digits: Sequence[int]) -> Floats:
        gap = np.zeros(round(DIGIT_GAP_S * RATE_HZ), np.float32)
        return np.concatenate([part for digit in digits for part in (gap, self._digits[digit])])
