"""Learn the noise that a home's stream starts from."""

import numpy as np

from edgesv.enrolment.speech import find_speech
from edgesv.errors import EnrolmentError
from edgesv.features.listening import audible
from edgesv.store.bundle import Bundle
from edgesv.units import FRAMES_PER_S, RATE_HZ, Floats
from edgesv.vad.noise_model import NoiseModel

FEWEST_NOISE_S, MOST_NOISE_S = 2, 120
MOST_SPEECH_SHARE = 0.5


def learn_site_noise(bundle: Bundle, samples: Floats) -> NoiseModel:
    samples = samples[: MOST_NOISE_S * RATE_HZ]
    bands, features = bundle.background.frame_processor.measure(samples)
    usable = audible(features)
    if (count := np.count_nonzero(usable)) < FEWEST_NOISE_S * FRAMES_PER_S:
        raise EnrolmentError(f"{count / FRAMES_PER_S:.1f} s of sound; the noise model needs {FEWEST_NOISE_S} s")
    if (
        sum(one.speech_s for _, one in find_speech(bundle, [("", samples)]) if one.snr_db > 6)
        > MOST_SPEECH_SHARE * count / FRAMES_PER_S
    ):
        raise EnrolmentError("this is mostly speech; record the door while nobody talks")
    return bundle.background.detector.learn_noise(features[usable], bands[usable])
