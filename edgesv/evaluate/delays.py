"""What a visitor waits for on this device, stage by stage, in a visit by a synthetic voice."""

import random
import time
from dataclasses import replace

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.audio.intake import Block
from edgesv.dialogue.events import Event
from edgesv.enrolment.sessions import prepare_session
from edgesv.enrolment.speech import find_speech
from edgesv.evaluate.porch import THINKING_S, visit
from edgesv.evaluate.synthetic import VOICES, passphrase, spoken_digits, taught_models
from edgesv.store.bundle import Bundle
from edgesv.store.config import Config
from edgesv.store.prompts import stored_prompts
from edgesv.store.voices import load_voices
from edgesv.units import RATE_HZ

NAME, NOISE_RMS = "voice-a", 0.002


def visit_delays_ms(bundle: Bundle) -> dict[str, float]:
    """Listening is how much more sound it needed after the last word, and computing is the time that block took."""
    models = [prepare_session(bundle, find_speech(bundle, [(NAME, read_audio(VOICES / f"{NAME}.ogg"))])).model]

    def with_models() -> Bundle:
        return replace(bundle, voices=load_voices(((NAME, model) for model in models), bundle.site, NAME)[0])

    models += taught_models(with_models(), NAME)
    door, computed_s = with_models().dialogue(Config(), stored_prompts()), [0.0]
    process, door.chance = door.process, random.Random(0)

    def timed(block: Block) -> list[Event]:
        start_s = time.perf_counter()
        events = process(block)
        computed_s[0] = time.perf_counter() - start_s
        return events

    door.process = timed  # type: ignore[method-assign]
    noise = NOISE_RMS * np.random.default_rng(0).standard_normal(10 * RATE_HZ, np.float32)
    delays_s: dict[str, float] = {}
    stage, last_word_s = "passphrase", len(passphrase()) / RATE_HZ
    for now_s, event in visit(door, passphrase(), spoken_digits, noise):
        if event.sound is None:
            continue
        delays_s |= {f"{stage}_listening": max(0, now_s - last_word_s), f"{stage}_computing": computed_s[0]}
        if stage == "answer":
            break
        delays_s["prompt"], stage = len(event.sound) / RATE_HZ, "answer"
        last_word_s = now_s + delays_s["prompt"] + THINKING_S + len(spoken_digits(event.digits)) / RATE_HZ
    return {stage: 1000 * seconds for stage, seconds in delays_s.items()}
