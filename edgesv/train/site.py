"""Fit a home to its own door: the threshold, and the noise that the stream starts from."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgesv.audio.files import stream_audio
from edgesv.decision.backend import enough_speech
from edgesv.decision.calibration import Calibration
from edgesv.enrolment.speech import find_speech
from edgesv.errors import AudioError, EnrolmentError
from edgesv.features.listening import audible
from edgesv.parallel import Progress, in_parallel
from edgesv.store.bundle import Bundle
from edgesv.units import FRAMES_PER_S, RATE_HZ, Floats
from edgesv.vad.noise_model import NoiseModel

EXPECTED_PASSES = 3  # with fewer expected, seeing none says nothing at 95% confidence
FEWEST_NOISE_S, MOST_NOISE_S = 2, 120
MOST_SPEECH_SHARE = 0.5


def stranger_scores(bundle: Bundle, files: Sequence[Path], progress: Progress) -> tuple[Floats, list[str]]:
    """A row for each try in the recordings, a column a person; and what was wrong with any file."""
    backend = bundle.backend

    def tries_in(file: Path) -> list[Floats] | str:
        try:
            tries = filter(enough_speech, bundle.fresh_endpointer().utterances(stream_audio(file)))
            return [np.subtract(*backend.compare(utterance)) for utterance in tries]
        except AudioError as error:
            return str(error)

    found = list(in_parallel(tries_in, files, "Scoring", progress))
    rows = [row for one in found if not isinstance(one, str) for row in one]
    return np.reshape(rows, (-1, len(backend.names))), [one for one in found if isinstance(one, str)]


def fit_calibration(scores: Floats, false_accept_rate: float) -> Calibration:
    tries, people = scores.shape
    if tries < (needed := math.ceil(round(EXPECTED_PASSES / false_accept_rate, 6))):
        raise EnrolmentError(
            f"{tries} tries cannot support a false-accept rate of {100 * false_accept_rate:g}%, which needs {needed};"
            " record more people, or choose a higher --false-accept-percent"
        )
    return Calibration.fit(scores.ravel(), false_accept_rate / people)


def learn_site_noise(bundle: Bundle, samples: Floats) -> NoiseModel:
    samples = samples[: MOST_NOISE_S * RATE_HZ]
    bands, features = bundle.background.frame_processor.measure(samples)
    usable = audible(features)
    if (count := np.count_nonzero(usable)) < FEWEST_NOISE_S * FRAMES_PER_S:
        raise EnrolmentError(f"{count / FRAMES_PER_S:.1f} s of sound; the noise model needs {FEWEST_NOISE_S} s")
    if (
        sum(one.speech_s for one in find_speech(bundle, [samples]) if one.snr_db > 6)
        > MOST_SPEECH_SHARE * count / FRAMES_PER_S
    ):
        raise EnrolmentError("this is mostly speech; record the door while nobody talks")
    return bundle.background.detector.learn_noise(features[usable], bands[usable])
