"""Synthesise the demo's voices with Piper.

    pip install piper-tts huggingface_hub && python tools/make_voices.py

Piper draws its own noise, so each run differs a little.
"""

import os
from functools import cache
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import soundfile
import soxr
from corpus import SENTENCES
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from edgesv.evaluate.synthetic import DIGIT_SLOT_S, PHRASE_SLOT_S
from edgesv.store.shipped import DATA
from edgesv.units import RATE_HZ, Floats

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
PASSPHRASE = "Yellow lanterns at night."
AT_THE_DOOR = "Good evening, it is only me again, would you open the door please."


@cache
def _voice(name: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICES[name] + suffix) for suffix in ("", ".json"))
    return PiperVoice.load(model, config)


def speak(voice: str, text: str, slowness: float = 1.0) -> Floats:
    chunks = list(_voice(voice).synthesize(text, SynthesisConfig(length_scale=slowness)))
    wave = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return np.asarray(0.5 * soxr.resample(wave, chunks[0].sample_rate, RATE_HZ))


def _save(path: Path, wave: Floats) -> None:
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, wave, RATE_HZ, compression_level=0.8)


def main() -> None:
    pause = np.zeros(RATE_HZ // 4, np.float32)
    for name, voice in (("voice-a", "ljspeech"), ("voice-b", "john")):
        _save(DATA / "demo" / f"{name}.ogg", np.concatenate([[*speak(voice, text), *pause] for text in SENTENCES[:7]]))
    _save(DATA / "demo" / "member.ogg", speak("ljspeech", AT_THE_DOOR))
    _save(DATA / "demo" / "stranger.ogg", speak("cori", AT_THE_DOOR))
    make_words()


def _in_slots(waves: list[Floats], slot_s: int) -> Floats:
    return np.concatenate([np.pad(wave, (0, slot_s * RATE_HZ))[: slot_s * RATE_HZ] for wave in waves])


def make_words() -> None:
    for name, voice, takes in (("voice-a", "ljspeech", 3), ("voice-b", "john", 1)):
        digits = [speak(voice, f"{word}.", 1 + take / 20) for take in range(takes) for word in DIGITS]
        _save(DATA / "demo" / f"{name}-digits.ogg", _in_slots(digits, DIGIT_SLOT_S))
    _save(DATA / "demo" / "passphrase.ogg", _in_slots([speak("ljspeech", PASSPHRASE) for _ in range(3)], PHRASE_SLOT_S))


if __name__ == "__main__":
    main()
