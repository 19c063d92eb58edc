"""The door's ten digits, stored as samples so that it needs no decoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgesv.audio.files import audio_files_in, read_audio
from edgesv.dialogue.sounds import Prompts
from edgesv.errors import AudioError
from edgesv.store.archive import pack, read_model_file, unpack
from edgesv.store.shipped import DATA
from edgesv.units import RATE_HZ, Floats

KIND, SHIPPED_PROMPTS = "set of prompts", DATA / "prompts.npz"
LONGEST_DIGIT_S = 2.5


def packed_prompts(waves: Sequence[Floats]) -> bytes:
    return pack(
        KIND, {}, {str(digit): (wave / np.abs(wave).max()).astype(np.float16) for digit, wave in enumerate(waves)}
    )


def stored_prompts(path: Path = SHIPPED_PROMPTS) -> Prompts:
    with unpack(read_model_file(path), KIND, path) as (_, arrays):
        return Prompts([arrays[str(digit)].astype(np.float32) for digit in range(10)])


def prompts_in_folder(folder: Path) -> Prompts:
    files, waves = {path.stem: path for path in audio_files_in(folder)}, []
    for digit in map(str, range(10)):
        if digit not in files:
            raise AudioError(f"{folder}: no prompt for {digit}; expected files named 0.wav to 9.wav")
        waves.append(wave := read_audio(files[digit]))
        if len(wave) > LONGEST_DIGIT_S * RATE_HZ or not wave.any():
            raise AudioError(f"{files[digit]}: a prompt must be audible and at most {LONGEST_DIGIT_S} s")
    return Prompts(waves)
