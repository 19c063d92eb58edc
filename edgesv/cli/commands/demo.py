import tempfile
from dataclasses import asdict

import click
import numpy as np

from edgesv.audio.files import read_audio
from edgesv.augment.noises import coloured_noise
from edgesv.cli.decisions import describe
from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.enrolment.sessions import enroll
from edgesv.evaluate.protocol import Condition
from edgesv.store.creation import create_home
from edgesv.store.shipped import DATA
from edgesv.units import RATE_HZ

VOICES = DATA / "demo"
MEMBERS = ("voice-a", "voice-b")
SNR_DB = 20


@click.command("demo")
@home_option
@json_option
def command(home: object, as_json: bool) -> None:
    """Enrol two synthetic voices in a scratch home, and let three sounds try the door. No home of yours is touched."""
    rng = np.random.default_rng(0)
    noise = coloured_noise(1, 10 * RATE_HZ, rng)
    porch = Condition(SNR_DB, [noise])
    scenes = {
        "voice-a, saying something new": porch.scene(read_audio(VOICES / "member.ogg"), 0, rng),
        "a stranger": porch.scene(read_audio(VOICES / "stranger.ogg"), 0, rng),
        "noise alone": 0.1 * noise / noise.std(),
    }
    with tempfile.TemporaryDirectory() as folder:
        scratch = create_home(folder)
        for name in MEMBERS:
            enrolment = enroll(scratch, name, [VOICES / f"{name}.ogg"])
            if not as_json:
                say(f"Enrolled {name}, a synthetic voice, from {enrolment.speech_s:.0f} s of speech.")
        bundle = scratch.bundle()
    for label, scene in scenes.items():
        decisions = list(bundle.verifier().decisions([scene]))
        if as_json:
            for decision in decisions:
                emit({"file": label, **asdict(decision)})
        else:
            say(f"At the door, {label}:")
            say("    " + ("; ".join(map(describe, decisions)) or "ignored"))
