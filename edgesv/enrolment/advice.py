"""Say when the microphone or the room is costing refusals, and what to change."""

from typing import NamedTuple

from edgesv.enrolment.acoustics import Problem
from edgesv.store.bundle import Bundle

COSTLY_OFFSET = 3.0  # in nats; a threshold this much higher about doubles the refusals


class Advice(NamedTuple):
    text: str
    remedy: str


ACOUSTICS: dict[Problem, Advice] = {
    "no_treble": Advice(
        "the microphone loses the high notes of speech",
        "uncover it or use one that reaches 7 kHz, not a telephone or Bluetooth link, and enrol again",
    ),
    "no_bass": Advice(
        "the microphone loses the low notes of speech",
        "turn off its low-cut filter or use one that reaches 100 Hz, and enrol again",
    ),
    "echo": Advice(
        "the room echoes", "mount the microphone nearer the mouth and away from hard walls, and enrol again"
    ),
}
ALIKE = Advice(
    "voices sound alike at this door, so its threshold is raised",
    "turn off any noise suppression or compression, use a better microphone, or enrol from more varied talk",
)


def door_advice(bundle: Bundle, name: str) -> list[Advice]:
    """Why this person is refused more often than they need be."""
    if known := [advice for problem, advice in ACOUSTICS.items() if problem in bundle.voices[name].problems]:
        return known
    return [ALIKE] if bundle.backend.door_offsets[bundle.backend.names.index(name)] >= COSTLY_OFFSET else []
