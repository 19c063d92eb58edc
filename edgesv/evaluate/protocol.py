"""Which recordings are enrolled, which are tested against whom, and in what noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgesv.audio.files import audio_files_in, read_audio, recordings_among
from edgesv.augment.doors import Door
from edgesv.errors import AudioError, ConfigError
from edgesv.train.speakers import find_speakers
from edgesv.units import Floats

LARGEST_LIST_BYTES = 2**28


@dataclass(frozen=True)
class Test:
    file: Path
    speaker: str
    against: dict[str, bool] | None = None  # model names, and which are the speaker's; None is everyone


@dataclass(frozen=True)
class Protocol:
    models: dict[str, list[Path]]
    tests: list[Test]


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
        others = audio_files_in(folder / name / part) if part else files
        tests += [Test(file, name) for file in others if file not in models[name]]
    if len(models) < 2:
        raise AudioError(f"{folder}: has one speaker; strangers' trials need at least two")
    if not tests:
        raise AudioError(f"{folder}: nothing is left to test{f' in <speaker>/{part}' if part else ''}")
    return Protocol(models, tests)


def _trial_lines(folder: Path, path: Path) -> Iterator[tuple[bool, str, str]]:
    try:
        if path.stat().st_size > LARGEST_LIST_BYTES:
            raise ConfigError(f"{path}: larger than {LARGEST_LIST_BYTES >> 20} MiB")
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"{path}: cannot be read as UTF-8 text ({error})") from error
    found: set[str] = set()
    for number, line in enumerate(lines, 1):
        if not (words := line.replace("\\", "/").split()):
            continue
        if len(words) != 3 or words[0] not in ("0", "1"):
            raise ConfigError(f"{path}, line {number}: expected `1` or `0`, an enrolment file and a test file")
        for name in set(words[1:]) - found:
            if not (folder / name).is_file():
                raise ConfigError(f"{path}, line {number}: {folder / name} does not exist")
            found.add(name)
        yield words[0] == "1", words[1], words[2]


def list_protocol(folder: Path, path: Path) -> Protocol:
    """A VoxCeleb-style list. A file's speaker is the first folder of its path."""
    models: dict[str, list[Path]] = {}
    tests: dict[str, dict[str, bool]] = {}
    for is_target, model, test in _trial_lines(folder, path):
        models[model] = [folder / model]
        tests.setdefault(test, {})[model] = is_target
    if {kind for against in tests.values() for kind in against.values()} != {True, False}:
        raise ConfigError(f"{path}: needs both target (1) and stranger (0) trials")
    return Protocol(models, [Test(folder / name, name.split("/")[0], against) for name, against in tests.items()])
