"""What `edgesv doctor` looks at."""

import os
import shutil
import stat
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Literal, NamedTuple

import numpy as np

from edgesv.audio.devices import device_names
from edgesv.audio.loudspeaker import Loudspeaker
from edgesv.dialogue.sounds import tune
from edgesv.door.assembly import sole_daemon
from edgesv.door.colouring import microphone_has_changed
from edgesv.door.duplex import borrowed_microphone
from edgesv.door.gpio.panel import Panel
from edgesv.door.gpio.relay import Wiring, claimed_relay
from edgesv.door.system.budget import measure_usage
from edgesv.door.system.clock import WallClock
from edgesv.door.system.status import read_status
from edgesv.enrolment.advice import door_advice
from edgesv.errors import EdgesvError
from edgesv.store.bundle import LIKE_THE_PROMPTS
from edgesv.store.config import Config
from edgesv.store.files import is_held
from edgesv.store.home import Home
from edgesv.units import RATE_HZ, level_dbfs

LISTEN_S = 2
QUIETEST_DBFS, CLIPPED_SAMPLE = -80, 0.99
LEAST_FREE_BYTES = 50 * 2**20


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: str = ""


def _rights(home: Home, _: Config) -> Iterator[Finding]:
    if not all(os.access(path, os.R_OK | os.W_OK) for path in (home.path, *home.path.iterdir())):
        yield Finding("problem", "some of the home is not yours to write", f"sudo chown -R $USER {home.path}")
    elif stat.S_IMODE(home.path.stat().st_mode) & 0o077:
        yield Finding("problem", "other users can look into the home", f"chmod 700 {home.path}")
    else:
        yield Finding("ok", "the home is private")
    if shutil.disk_usage(home.path).free < LEAST_FREE_BYTES:
        yield Finding("problem", "the disk is nearly full, and nobody gets in without a log entry", "free some space")
    for open_database in (home.people, home.log):
        with open_database() as database:
            database.check()


def _models(home: Home, config: Config) -> Iterator[Finding]:
    bundle = home.bundle()
    summary = f"{bundle.model_label}, {len(bundle.voices)} enrolled"
    if bundle.site.confirm:
        yield Finding("ok", summary)
    else:
        remedy = "edgesv-train rebuild --confirm-model campplus"
        yield Finding("warning", f"{summary}; with no confirm model, mixtures alone refuse most members", remedy)
    if unheeded := bundle.unheeded_setting:
        yield Finding("warning", unheeded, "run that, or delete the line")
    with home.people() as people:
        for person in people.intact():
            if not person.sittings:
                yield Finding("warning", f"{person.name} has no voiceprint", "edgesv-train enroll NAME --replace")
    for damage in bundle.damage:
        yield Finding("problem", f"{damage.name}: {damage.text}", "do that, or restore a backup")
    if not bundle.voices:
        yield Finding("warning", "nobody is enrolled", "edgesv-train enroll NAME")
    elif not bundle.backend.is_calibrated:
        yield Finding("problem", "no threshold fits this confirm model", "edgesv-train calibrate RECORDINGS")
    if config.door.let_recordings_open_the_door:
        yield Finding("warning", "a recording opens this door", "set `door.let_recordings_open_the_door: false`")
    elif bundle.voices:
        for name in bundle.barred_by(home.prompts()):
            yield Finding("problem", f"{name}: {LIKE_THE_PROMPTS}", "edgesv-train prompts")
    for name, voice in bundle.voices.items():
        if not (voice.words or config.door.let_recordings_open_the_door):
            yield Finding("warning", f"{name} has taught no digits, so cannot get in", "edgesv-train words NAME")
        if not (voice.passphrase or config.pins.talk_button or config.door.any_speech_starts_an_attempt):
            yield Finding(
                "warning", f"{name} has no passphrase, and there is no button", "edgesv-train passphrase NAME"
            )


def _acoustics(home: Home, _: Config) -> Iterator[Finding]:
    bundle, affected = home.bundle(), defaultdict(list)
    for name in bundle.voices:
        for advice in door_advice(bundle, name):
            affected[advice].append(name)
    for (text, remedy), names in affected.items():
        yield Finding("warning", f"{text}, which means more refusals for {', '.join(names)}", remedy)
    with home.log() as log:
        if has_changed := microphone_has_changed(log):
            text = "by members' last answers, the microphone no longer sounds like the one that they enrolled on"
            yield Finding(
                "warning", text, "uncover it or put the old one back; else `edgesv-train enroll NAME --replace`"
            )
    if bundle.voices and not (affected or has_changed):
        yield Finding("ok", "the enrolments show no fault in the microphone or the room")


def _microphone(home: Home, _: Config) -> Iterator[Finding]:
    yield Finding("ok", f"found: {'; '.join(device_names('input')) or 'none'}")
    with borrowed_microphone(home) as microphone:
        samples = microphone.record(LISTEN_S)
    level = level_dbfs(samples)
    yield Finding("ok", f"using {microphone.name} at {microphone.rate_hz} Hz; level {level:.0f} dBFS")
    if microphone.rate_hz < RATE_HZ:
        yield Finding("warning", "its rate loses half of the voice", "use a microphone of 16 kHz or more")
    if level < QUIETEST_DBFS:
        yield Finding(
            "problem", "it is silent", "unmute it or raise its gain in alsamixer (F4), or try another channel"
        )
    if np.abs(samples).max() >= CLIPPED_SAMPLE:
        yield Finding("problem", "it clips", "lower its gain in alsamixer (F4)")


def _loudspeaker(_: Home, config: Config) -> Iterator[Finding]:
    yield Finding("ok", f"found: {'; '.join(device_names('output')) or 'none'}")
    loudspeaker = Loudspeaker(config.sound.loudspeaker, config.sound.volume_percent)
    loudspeaker.play(tune("accepted"))
    while loudspeaker.busy:
        time.sleep(0.05)
    yield Finding("ok", "played three rising notes; if you heard none, set `sound.loudspeaker`")


def _pins(home: Home, config: Config) -> Iterator[Finding]:
    if is_held(home.daemon_lock):
        yield Finding("ok", "held by the running daemon")
        return
    with ExitStack() as stack:
        if config.pins.relay:
            stack.enter_context(sole_daemon(home))
            stack.enter_context(claimed_relay(home, Wiring(config.pins.chip, config.pins.relay)))
        if Panel(stack, config.pins, dry_run=False).door_is_open():
            yield Finding(
                "warning", "the sensor says that the door is open", "if it is shut, change the sensor's `active`"
            )
    yield Finding("ok", "claimed, and locked; try `edgesv test-relay`" if config.pins.relay else "no relay is set")


def _clock(home: Home, config: Config) -> Iterator[Finding]:
    with home.people() as people:
        timed = any(person.access.is_timed for person in people.intact())
    if timed and not WallClock(config.time).local():
        remedy = "connect to network time, or fit a clock and set `time.clock_has_battery`"
        yield Finding("warning", "not set, so people with hours or a first or last day are refused", remedy)


def _broker(home: Home, config: Config) -> Iterator[Finding]:
    if config.mqtt and (status := read_status(home)):
        unreached = Finding("warning", "the daemon is not connected", "`edgesv log --event fault` says why")
        yield Finding("ok", "connected") if status.mqtt_connected else unreached


def _headroom(home: Home, _: Config) -> Iterator[Finding]:
    bundle = home.bundle()
    usage, budget = measure_usage(bundle, minutes=1), bundle.profile.budget
    text = f"{usage.cpu_percent:.2f}% of a core, and {usage.decision_ms:.0f} ms a decision"
    kept = usage.cpu_percent <= budget.cpu_percent and usage.decision_ms <= budget.decision_ms
    yield Finding("ok", text) if kept else Finding("warning", f"over budget: {text}", "see `edgesv bench`")


CHECKS = {
    "files": (_rights, "restore a backup"),
    "models": (_models, "restore a backup"),
    "acoustics": (_acoustics, "mend the models first"),
    "microphone": (_microphone, "plug it in, join the `audio` group, and set `sound.microphone` to part of its name"),
    "loudspeaker": (
        _loudspeaker,
        "the digits cannot be asked without one; set `sound.loudspeaker` to part of its name",
    ),
    "pins": (_pins, "check `pins` in config.yaml, and that no other program holds them"),
    "clock": (_clock, "restore a backup"),
    "mqtt": (_broker, "try again in a moment"),
    "cpu": (_headroom, "mend the models first"),
}


def findings(home: Home) -> Iterator[tuple[str, Finding]]:
    try:
        config = home.require().config()
    except EdgesvError as error:
        yield "settings", Finding("problem", str(error), "mend that, and run this again")
        return
    yield "settings", Finding("ok", str(home.config_file))
    for part, (check, remedy) in CHECKS.items():
        try:
            for finding in check(home, config):
                yield part, finding
        except EdgesvError as error:
            yield part, Finding("problem", str(error).removeprefix(f"{part}: "), remedy)
