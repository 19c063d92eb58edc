"""Doors of kinds that no calibration was fitted on: measured rooms, recorded noise, other codecs and languages."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from corpus import CORPUS, yardstick

from edgesv import read_audio
from edgesv.augment.channels import coded
from edgesv.augment.scenes import impulse_response
from edgesv.units import RATE_HZ, Floats

scenes, visit = yardstick("scenes"), yardstick("visit")
NOISES = list(scenes.sounds(CORPUS / "noise").values())
ROOMS = [list(scenes.sounds(room).values()) for room in sorted((CORPUS / "rooms").iterdir())]
HISS = scenes.hiss(np.random.default_rng(0))
TRY_SAMPLES = 3 * RATE_HZ
People = dict[str, tuple[list[Floats], list[Floats]]]  # what each enrols with, and their tries


def readers(twice: bool = False) -> People:
    """Their tries are from other days. With `twice`, each is two tries with three seconds between them."""
    people: People = {}
    for name, clip in scenes.clips(CORPUS / "eval", "cross"):
        if name not in people:
            people[name] = [read_audio(file) for file in sorted((CORPUS / "eval" / name / "enroll").iterdir())], []
        first = clip[:TRY_SAMPLES]
        people[name][1].append(np.concatenate([first, 0 * first, clip[TRY_SAMPLES:]]) if twice else first)
    return people


def accented() -> People:
    waves = {one.name: read_audio(one / "00.opus") for one in sorted((CORPUS / "background").glob("so*"))[::3]}
    starts = [at * RATE_HZ for at in (17, 20, 23, 26)] * 2
    return {name: ([wave[: starts[0]]], [wave[at : at + TRY_SAMPLES] for at in starts]) for name, wave in waves.items()}


def arabic() -> People:
    """Everyone says four of the same ten words."""
    rng, people = np.random.default_rng(0), {}
    for folder in sorted((CORPUS / "words").iterdir()):
        one = visit.Speaker(folder)
        talk = one.say(rng.permutation(np.resize(one.others, 48)), visit.TAUGHT, rng)
        people[folder.name] = [talk], [one.say(rng.permutation(10)[:4], visit.TRIED, rng) for _ in range(20)]
    return people


def _denoised(wave: Floats) -> Floats:
    filters = "afftdn=nr=25:nf=-35:tn=1,acompressor=threshold=0.02:ratio=8"
    command = f"ffmpeg -v error -f f32le -ar {RATE_HZ} -ac 1 -i - -af {filters} -f f32le -".split()
    return np.frombuffer(subprocess.run(command, input=wave.tobytes(), capture_output=True, check=True).stdout, "f")


@dataclass(frozen=True)
class Scene:
    people: Callable[[], People] = readers
    positions: Sequence[Floats] = field(default_factory=lambda: ROOMS[0])
    microphone: Callable[[Floats], Floats] = np.asarray
    snrs_db: Sequence[int] = (30, 20, 10, 5, 0)

    def _recorded(self, speech: Floats, noise: Floats, snr_db: int, rng: np.random.Generator) -> Floats:
        wave = self.microphone(scenes.in_noise(speech, noise, snr_db, rng).astype(np.float32))
        return (np.round(wave.clip(-1, 1) * 32767) / 32768).astype(np.float32)

    def enrolment(self, speech: Floats) -> Floats:
        return self._recorded(scenes.in_room(speech, self.positions[0]), HISS, 45, np.random.default_rng(0))

    def attempt(self, speech: Floats, rng: np.random.Generator) -> Floats:
        placed = scenes.in_room(speech, self.positions[rng.integers(3)])
        return self._recorded(placed, NOISES[rng.integers(len(NOISES))], rng.choice(self.snrs_db), rng)


PORCH = Scene(snrs_db=scenes.DOOR_SNRS_DB)
TWICE = replace(PORCH, people=partial(readers, twice=True), positions=ROOMS[1])
SCENES = {
    "Accented adults and children": Scene(accented),
    "The same Arabic words": Scene(arabic),
    "Those through a telephone": Scene(arabic, ROOMS[1], partial(scenes.through, "telephone")),
    "Opus at 6 kb/s": Scene(microphone=lambda wave: coded(wave, "OGG", "OPUS", RATE_HZ, compression_level=1.0)),
    "Hard clipping": Scene(microphone=lambda wave: 0.9 * np.clip(wave / (2 * wave.std()), -1, 1)),
    "1.2 s of reverberation": Scene(
        positions=[impulse_response(1.2, db, np.random.default_rng(-db)) for db in (0, -4, -8)]
    ),
    "A denoiser and a compressor": Scene(positions=ROOMS[1], microphone=_denoised),
}
