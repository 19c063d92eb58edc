import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict

import click
import numpy as np

from edgesv.augment.noises import coloured_noise
from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.dialogue.events import Event
from edgesv.enrolment.sessions import enroll
from edgesv.evaluate.porch import visit
from edgesv.evaluate.synthetic import VOICES, passphrase, spoken_digits, teach
from edgesv.store.creation import create_home
from edgesv.units import RATE_HZ, Floats

MEMBER, NOISE_RMS = "voice-a", 0.002
OLD_ANSWER = (9, 9, 1, 1)  # no challenge repeats a digit
VISITORS: dict[str, Callable[[Sequence[int]], Floats]] = {
    f"{MEMBER} says the passphrase and answers": spoken_digits,
    "Someone plays recordings of the passphrase and of an old answer": lambda _: spoken_digits(OLD_ANSWER),
    "A stranger plays the passphrase and says the right digits": lambda asked: spoken_digits(asked, "voice-b"),
}


def _described(event: Event) -> str:
    if event.kind == "challenge":
        return f"the door asks for {' '.join(map(str, event.digits))}"
    return f"started by {event.reason}" if event.kind == "started" else f"{event.kind}: {event.reason}"


@click.command("demo")
@home_option
@json_option
def command(home: object, as_json: bool) -> None:
    """Enrol a synthetic voice in a scratch home, and show three visits. No home of yours is touched."""
    noise = coloured_noise(1, 10 * RATE_HZ, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        scratch = create_home(folder)
        enrolment = enroll(scratch, MEMBER, [VOICES / f"{MEMBER}.ogg"])
        teach(scratch, MEMBER)
        door = scratch.dialogue()
    if not as_json:
        say(f"Enrolled {MEMBER}, a synthetic voice: {enrolment.speech_s:.0f} s of talk, the digits and a passphrase.")
    for label, answer in VISITORS.items():
        events = list(visit(door, passphrase(), answer, NOISE_RMS * noise / noise.std()))
        if not as_json:
            say(f"{label}:")
            for time_s, event in events:
                say(f"  {time_s:4.1f} s  {_described(event)}")
        elif decision := events[-1][1].decision:
            emit({"file": label, **asdict(decision)})
