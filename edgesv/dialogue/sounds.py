"""What the door plays: four short tunes, and the digits."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from edgesv.audio.files import audio_files_in, read_audio
from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

CueName = Literal["listening", "accepted", "refused", "locked_out"]
SHIPPED_PROMPTS = Path(__file__).parents[1] / "data" / "prompts.npz"  # samples, so that the door needs no decoder
NOTE_S, DIGIT_GAP_S, SHORTEST_DIGIT_S, LONGEST_DIGIT_S = 0.11, 0.04, 0.36, 2.5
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


def _recorded(folder: Path) -> Iterator[Floats]:
    files = {path.stem: path for path in audio_files_in(folder)}
    for digit in map(str, range(10)):
        if digit not in files:
            raise AudioError(f"{folder}: no prompt for {digit}; expected files named 0.wav to 9.wav")
        wave = read_audio(files[digit])
        if len(wave) > LONGEST_DIGIT_S * RATE_HZ or not wave.any():
            raise AudioError(f"{files[digit]}: a prompt must be audible and at most {LONGEST_DIGIT_S} s")
        yield wave


def _shipped() -> list[Floats]:
    with np.load(SHIPPED_PROMPTS) as archive:
        return [wave.astype(np.float32) for wave in archive.values()]


class Prompts:
    def __init__(self, folder: Path | None = None) -> None:
        self._digits = []
        for wave in _recorded(folder) if folder else _shipped():
            (loud,) = (np.abs(wave) > QUIET_SHARE * np.abs(wave).max()).nonzero()
            wave = PEAK * wave[loud[0] : loud[-1] + 1] / np.abs(wave).max()
            gap_s = max(DIGIT_GAP_S, SHORTEST_DIGIT_S - len(wave) / RATE_HZ)
            self._digits.append(np.pad(wave, (round(gap_s * RATE_HZ), 0)))

    def say(self, digits: Sequence[int]) -> Floats:
        return np.concatenate([self._digits[digit] for digit in digits])
