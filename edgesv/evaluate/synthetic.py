"""The bundled synthetic voices, and a porch for them to visit."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.dialogue.dialogue import Dialogue
from edgesv.dialogue.events import Event
from edgesv.enrolment import teaching
from edgesv.store.home import Home
from edgesv.store.shipped import DATA
from edgesv.units import RATE_HZ, Floats

VOICES = DATA / "demo"
DIGIT_SLOT_S, PHRASE_SLOT_S = 1, 3
TAUGHT_TAKES = 2
BLOCK_SAMPLES, VISIT_S, ARRIVAL_S, THINKING_S = 1280, 40, 2, 0.3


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


def teach(home: Home, name: str, phrase_takes: Sequence[Floats] = ()) -> None:
    """Give the person who was enrolled from voice-a that voice's digits and passphrase."""
    bundle = home.bundle()
    digits, phrases = (
        [take for wave in waves if (take := teaching.heard_take(bundle, wave))]
        for waves in (
            _takes("voice-a-digits", DIGIT_SLOT_S)[: 10 * TAUGHT_TAKES],
            phrase_takes or _takes("passphrase", PHRASE_SLOT_S)[:TAUGHT_TAKES],
        )
    )
    words = teaching.words_model(bundle, name, [(at % 10, take) for at, take in enumerate(digits)])
    with home.people() as people:
        people.update(name, [words, teaching.passphrase_model(bundle, name, phrases)])


def visit(
    door: Dialogue,
    greeting: Floats | None,
    answer: Callable[[Sequence[int]], Floats],
    noise: Floats,
    loudspeaker_delay_s: float = 0,
) -> Iterator[tuple[float, Event]]:
    """One attempt's events, each with the seconds since the first word. With no `greeting`, it presses the button."""
    air = np.resize(noise, VISIT_S * RATE_HZ)

    def sound(wave: Floats, at_s: float) -> float:
        span = air[round(at_s * RATE_HZ) :][: len(wave)]
        span += wave[: len(span)]
        return at_s + len(wave) / RATE_HZ

    door.reset()
    if greeting is not None:
        sound(greeting, ARRIVAL_S)
    for end in range(BLOCK_SAMPLES, len(air), BLOCK_SAMPLES):
        events, now_s = door.process(air[end - BLOCK_SAMPLES : end]), end / RATE_HZ
        if greeting is None and end == ARRIVAL_S * RATE_HZ:
            events += door.press_button()
        for event in events:
            yield now_s - ARRIVAL_S, event
            if event.kind in ("granted", "refused"):
                return
            if event.kind == "challenge" and event.sound is not None:
                sound(answer(event.digits), sound(event.sound, now_s + loudspeaker_delay_s) + THINKING_S)
