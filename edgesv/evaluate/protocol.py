"""Which recordings are enrolled, which are tested against whom, and in what noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgesv.audio.files import audio_files_in, read_audio, recordings_among
from edgesv.augment.doors import Door
from edgesv.errors import AudioError
from edgesv.train.speakers import find_speakers
from edgesv.units import Floats


@dataclass(frozen=True)
class Test:
    file: Path
    speaker: str
    against: dict[str, bool] | None = None  # model names, and which are the speaker's; None is everyone
    label: str | None = None  # what a trial list calls it


@dataclass(frozen=True)
class Protocol:
    models: dict[str, list[Path]]
    tests: list[Test]
    duplicate_trials: int = 0  # which are counted once


@dataclass(frozen=True)
class Condition:
    """Quiet, or each test in one of `noises`, taken in turn."""

    snr_db: float | None
    noises: Sequence[Floats] = ()

    @property
    def label(self) -> str:
        return "quiet" if self.snr_db is None else f"{self.snr_db:g} dB"

    def scene(self, speech: Floats, index: int, rng: np.random.Generator) -> Floats:
        """Noise alone, speech in it, and noise alone again. Quiet is a faint hiss, as from any microphone."""
        if self.snr_db is None:
            return Door().quiet_scene(speech, rng)
        return Door().scene(speech, self.noises[index % len(self.noises)], self.snr_db, rng)


def conditions(noise_paths: Sequence[Path], snrs_db: Sequence[float]) -> list[Condition]:
    noises = []
    for file in recordings_among(noise_paths):
        noises.append(read_audio(file))
        if not np.ptp(noises[-1]):
            raise AudioError(f"{file}: silent, so it cannot be mixed at an SNR")
    if noise_paths and not noises:
        raise AudioError(f"{noise_paths[0]}: no recordings found")
    return [Condition(None), *(Condition(snr_db, noises) for snr_db in snrs_db if noises)]


def folder_protocol(folder: Path, part: str | None) -> Protocol:
    """A speaker's `enroll` folder is enrolled and the rest, or `part`, is tested. With none, the files are halved."""
    models, tests = {}, []
    for name, files in find_speakers(folder).items():
        models[name] = audio_files_in(folder / name / "enroll") or files[: (len(files) + 1) // 2]
        words = {file for kind in ("digits", "passphrase") for file in audio_files_in(folder / name / kind)}
        others = audio_files_in(folder / name / part) if part else [file for file in files if file not in words]
        tests += [Test(file, name) for file in others if file not in models[name]]
    if len(models) < 2:
        raise AudioError(f"{folder}: has one speaker; strangers' trials need at least two")
    if not tests:
        raise AudioError(f"{folder}: nothing is left to test{f' in <speaker>/{part}' if part else ''}")
    return Protocol(models, tests)
