"""The parts of a guided enrolment. Each is stored as it ends, so one that is cut short goes on where it stopped."""

import sys
from contextlib import suppress

import click

from edgesv.audio.loudspeaker import Loudspeaker
from edgesv.cli.guide import Guide
from edgesv.enrolment import teaching
from edgesv.errors import AudioError
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import People
from edgesv.units import Floats

CONSENT = (
    "May the recordings of this enrolment be kept on this device? They save enrolling again when the models change,"
    " but whoever takes the device or a backup could play or clone your voice"
)


def agrees_to_keeping(given: bool | None) -> bool:
    """With nobody at a terminal to ask, the answer is no."""
    return given if given is not None else sys.stdin.isatty() and click.confirm(CONSENT, err=True)


def teach_passphrase(guide: Guide, bundle: Bundle, people: People, name: str) -> None:
    people.update(name, [teaching.passphrase_model(bundle, name, guide.passphrase())], dropping=["passphrase"])


def teach_digits(guide: Guide, bundle: Bundle, people: People, name: str, keep_recording: bool) -> None:
    earlier = teaching.taught_digits(next((one for one in people.models_of(name) if one.kind == "draft"), None))

    def keep(takes: teaching.Takes) -> None:
        people.update(name, [teaching.draft_model(bundle, name, takes, earlier)], dropping=["draft"])

    takes = guide.digits([digit for digit, _ in earlier], keep)
    people.update(
        name, [teaching.words_model(bundle, name, takes, keep_recording, earlier)], dropping=["words", "draft"]
    )


def try_the_door(guide: Guide, home: Home) -> None:
    sound = home.config().sound
    loudspeaker = Loudspeaker(sound.loudspeaker, sound.volume_percent)

    def play(samples: Floats) -> None:
        with suppress(AudioError):  # the digits are on the screen too
            loudspeaker.play(samples)

    if not guide.attempt(home.dialogue(), play):
        guide.tell("Try again with `edgesv run --dry-run`; `edgesv why NAME` then says what to mend.")
