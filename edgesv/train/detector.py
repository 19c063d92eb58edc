"""Train the two shipped mixtures of the max rule."""

from collections.abc import Sequence

import numpy as np

from edgesv.augment.noises import random_noise
from edgesv.augment.scenes import LEAD_FRAMES, LEAD_SAMPLES, at_speed, random_channel, scaled_noise
from edgesv.gmm.em import fit_gmm
from edgesv.train.sampling import Reservoir, seeded
from edgesv.train.speakers import Speakers
from edgesv.units import Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SpeechDetector

COMPONENTS = 32
ITERATIONS = 25
PIECES, FRAMES = 6, 200_000
AUDIBLE_RISE, AUDIBLE_SHARE = 0.35, 3e-3


def _examples(
    frame_processor: FrameProcessor, speech: Floats, voices: Sequence[Floats], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Frames of speech in noise, and frames of that noise with another sound, both less the noise's centre."""
    speech = random_channel(speech, rng)
    noise = random_noise(LEAD_SAMPLES + len(speech), rng, voices)
    noise = scaled_noise(noise, speech, rng.choice([rng.uniform(-3, 15), rng.uniform(0, 45)]))
    noise_bands, noise_features = frame_processor.measure(noise)
    centre = noise_features[:LEAD_FRAMES].mean(axis=0)

    def added(sound: Floats, noise_gain: float = 1) -> tuple[Floats, Floats]:
        bands, features = frame_processor.measure(noise_gain * noise[LEAD_SAMPLES:] + sound)
        return bands, features - centre

    bands, spoken = added(speech)
    rise = np.log(bands / noise_bands[LEAD_FRAMES:])[:, : frame_processor.front_end.filters].mean(axis=1)
    clean_power = frame_processor.measure(speech)[0][:, : frame_processor.front_end.filters].sum(axis=1)
    is_speech = (rise > AUDIBLE_RISE) & (clean_power > AUDIBLE_SHARE * np.quantile(clean_power, 0.9))
    sound = _cry(speech, rng) if rng.random() < 0.25 else random_noise(len(speech), rng)
    sound = sound / (sound.std() + 1e-12) * noise.std() * 10 ** (rng.uniform(-15, 30) / 20)
    return spoken[is_speech], added(sound.astype(np.float32), noise_gain=float(rng.random() < 0.7))[1]


def _cry(speech: Floats, rng: np.random.Generator) -> Floats:
    """Speech played far too fast stands in for babies, dogs and birds."""
    return np.resize(at_speed(speech, rng.uniform(2.2, 7)), len(speech))


def train_detector(frame_processor: FrameProcessor, speakers: Speakers) -> SpeechDetector:
    def examples(pieces: list[Floats], rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
        return [_examples(frame_processor, piece, speakers.babble_voices, rng) for piece in pieces[:PIECES]]

    rng = seeded(speakers.seed, "detector")
    speech, other = Reservoir(FRAMES, rng), Reservoir(FRAMES, rng)
    for found in speakers.map(examples, "Learning what speech is"):
        for spoken, unspoken in found:
            speech.add(spoken)
            other.add(unspoken)
    return SpeechDetector(*(fit_gmm(frames.rows, COMPONENTS, -1, ITERATIONS, rng) for frames in (speech, other)))
