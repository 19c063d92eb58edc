"""Train the max rule's model of speech."""

from collections.abc import Sequence

import numpy as np

from edgesv.augment.noises import random_noise
from edgesv.augment.scenes import LEAD_FRAMES, LEAD_SAMPLES, random_channel, scaled_noise
from edgesv.gmm.em import fit_gmm
from edgesv.train.sampling import Reservoir, seeded
from edgesv.train.speakers import Speakers
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SpeechDetector

COMPONENTS = 32
ITERATIONS = 25
PIECES, FRAMES = 6, 200_000
AUDIBLE_RISE, AUDIBLE_SHARE = 0.35, 3e-3


def _spoken_frames(
    processor: FrameProcessor, speech: Floats, voices: Sequence[Floats], rng: np.random.Generator
) -> Floats:
    """Frames of speech in noise, less the noise's centre."""
    speech = random_channel(speech, rng)
    noise = random_noise(LEAD_SAMPLES + len(speech), rng, voices)
    noise = scaled_noise(noise, speech, rng.choice([rng.uniform(-3, 15), rng.uniform(0, 45)]))
    noise_bands, noise_features = processor.measure(noise)
    bands, features = processor.measure(noise[LEAD_SAMPLES:] + speech)
    rise = np.log(bands / noise_bands[LEAD_FRAMES:])[:, : processor.front_end.filters].mean(axis=1)
    clean_power = processor.measure(speech)[0][:, : processor.front_end.filters].sum(axis=1)
    is_speech = (rise > AUDIBLE_RISE) & (clean_power > AUDIBLE_SHARE * np.quantile(clean_power, 0.9))
    return np.asarray(features[is_speech] - noise_features[:LEAD_FRAMES].mean(axis=0))


def train_detector(processor: FrameProcessor, speakers: Speakers) -> SpeechDetector:
    def spoken(pieces: list[Floats], rng: np.random.Generator) -> Floats:
        return np.concatenate([_spoken_frames(processor, one, speakers.babble_voices, rng) for one in pieces[:PIECES]])

    rng = seeded(speakers.seed, "detector")
    sample = Reservoir(FRAMES, rng)
    for frames in speakers.map(spoken, "detector", "Learning what speech is"):
        sample.add(frames)
    # No noise is steadier than a hiss.
    variance_floor = processor.measure(rng.standard_normal(10 * RATE_HZ, np.float32))[1].var(axis=0)
    return SpeechDetector(fit_gmm(sample.rows, COMPONENTS, -1, ITERATIONS, rng), variance_floor)
