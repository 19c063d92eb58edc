"""The bundled synthetic voices."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.enrolment import teaching
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import Model
from edgesv.store.shipped import DATA
from edgesv.units import RATE_HZ, Floats

VOICES = DATA / "demo"
DIGIT_SLOT_S, PHRASE_SLOT_S = 1, 3
TAUGHT_TAKES = 2


@cache
def _takes(file: str, slot_s: int) -> list[Floats]:
    slots = read_audio(VOICES / f"{file}.ogg").reshape(-1, slot_s * RATE_HZ)
    return [slot[: np.flatnonzero(np.abs(slot) > 0.005)[-1]] for slot in slots]


def passphrase() -> Floats:
    """voice-a's, in a take that was not taught."""
    return _takes("passphrase", PHRASE_SLOT_S)[-1]


def spoken_digits(digits: Sequence[int], voice: str = "voice-a", pause_s: float = 0.05) -> Floats:
    takes = _takes(f"{voice}-digits", DIGIT_SLOT_S)[-10:]
    return np.concatenate([np.pad(takes[digit], (0, round(pause_s * RATE_HZ))) for digit in digits])


def taught_models(bundle: Bundle, name: str, phrase_takes: Sequence[Floats] = ()) -> list[Model]:
    """voice-a's digits and passphrase, for the person who was enrolled from that voice."""
    digits, phrases = (
        [take for wave in waves if (take := teaching.heard_take(bundle, wave))]
        for waves in (
            _takes("voice-a-digits", DIGIT_SLOT_S)[: 10 * TAUGHT_TAKES],
            phrase_takes or _takes("passphrase", PHRASE_SLOT_S)[:TAUGHT_TAKES],
        )
    )
    words = teaching.words_model(bundle, name, [(at % 10, take) for at, take in enumerate(digits)])
    return [words, teaching.passphrase_model(bundle, name, phrases)]


def teach(home: Home, name: str, phrase_takes: Sequence[Floats] = ()) -> None:
    with home.people() as people:
        people.update(name, taught_models(home.bundle(), name, phrase_takes))
