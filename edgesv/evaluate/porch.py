"""A visitor who answers the door's challenges, in air that also carries the door's own sounds."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from edgesv.dialogue.dialogue import Dialogue
from edgesv.dialogue.events import Event
from edgesv.units import RATE_HZ, Floats

BLOCK_SAMPLES, VISIT_S, ARRIVAL_S, THINKING_S = 1280, 40, 2, 0.3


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
