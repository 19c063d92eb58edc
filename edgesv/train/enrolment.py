"""Enrol a person's voice."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.home.bundle import Bundle
from edgesv.home.home import Home
from edgesv.home.people import Model, People, clean_name
from edgesv.home.voices import stored
from edgesv.models.supervector import SupervectorModel
from edgesv.models.utterance import Utterance
from edgesv.models.vectors import confirm_cohort, mixture_cohort, unit
from edgesv.train.copies import Copier
from edgesv.train.speech import find_speech, speech_pieces, spoken_s, usable_speech
from edgesv.train.voiceprints import make_voiceprint
from edgesv.units import Floats
from edgesv.verify.judge import enough_speech

Existing = Literal["refuse", "add", "replace"]
SAMPLED_UTTERANCES = 4
TELLING_SPEECH_S = 1.5
TWO_VOICES_RATE = 0.02


@dataclass(frozen=True)
class Enrolment:
    name: str
    speech_s: float
    warnings: list[str]


@dataclass(frozen=True)
class Sitting:
    """A voiceprint that is ready to store."""

    model: Model
    warnings: list[str]
    sample: list[Utterance]  # the longest few, to compare with the people enrolled


def _sounds_like_two_people(bundle: Bundle, utterances: Sequence[Utterance]) -> bool:
    """Split the utterances where they differ most, and see whether the halves match no better than strangers do."""
    mixture, fit = bundle.background.mixture, bundle.site.confirm
    if bundle.confirm_model and fit and fit.calibration:
        embed, cohort, calibration = bundle.confirm_model.embed, confirm_cohort(fit.cohort), fit.calibration
    elif isinstance(mixture, SupervectorModel):
        embed, cohort, calibration = mixture.embed, mixture_cohort(mixture.cohort), bundle.background.calibration
    else:
        return False
    vectors = np.array([embed(utterance) for utterance in utterances if utterance.speech_s >= TELLING_SPEECH_S])
    if len(vectors) < 2:
        return False
    centred = vectors - vectors.mean(axis=0)
    side = np.linalg.eigh(centred @ centred.T)[1][:, -1] > 0
    halves = unit(np.array([vectors[side].sum(axis=0), vectors[~side].sum(axis=0)]))
    excess = halves[0] @ halves[1] - cohort.crowding(halves).mean()
    return bool(side.any() and not side.all() and excess < calibration.score_at(TWO_VOICES_RATE))


def prepare_sitting(bundle: Bundle, utterances: Sequence[Utterance]) -> Sitting:
    usable, warnings = usable_speech(utterances)
    if _sounds_like_two_people(bundle, usable):
        warnings.append("the recordings do not sound like one person; whoever else is in them may be let in")
    copier = Copier(bundle.background.ear, bundle.background.detector)
    arrays = make_voiceprint(copier, bundle.background.mixture, bundle.confirm_model, speech_pieces(usable))
    sample = sorted(filter(enough_speech, usable), key=lambda one: -one.speech_s)[:SAMPLED_UTTERANCES]
    return Sitting(stored("voice", arrays, spoken_s(usable), bundle.site), warnings, sample)


def likeness_warnings(bundle: Bundle, name: str, sample: Sequence[Utterance]) -> list[str]:
    """Of others in the bundle for whom this speech passes."""
    if not set(bundle.voices) - {name} or not bundle.judge.calibration:
        return []
    threshold = bundle.judge.calibration.score_at(bundle.false_accept_rate / len(bundle.voices))
    passes: Counter[str] = Counter()
    for utterance in sample:
        scores, crowded = bundle.judge.compare(utterance)
        passes.update(bundle.judge.names[int(at)] for at in np.flatnonzero(scores - crowded >= threshold))
    others = [other for other, count in passes.items() if other != name and 2 * count >= len(sample)]
    return [f"this voice sounds like {other}, who is also enrolled" for other in others]


def store_sitting(people: People, name: str, sitting: Sitting, existing: Existing, consent_date: date | None) -> None:
    if existing == "add":
        people.update(name, [sitting.model])
    elif existing == "replace" and name in people:
        people.update(name, [sitting.model], dropping=["voice"])
    else:
        people.create(name, [sitting.model], consent_date or date.today())


def enroll(
    home: Home,
    name: str,
    recordings: Iterable[Path | str | Floats],
    existing: Existing = "refuse",
    consent_date: date | None = None,
) -> Enrolment:
    """Enrol from files or 16 kHz samples. `existing` says what to do if the name is taken."""
    name, bundle = clean_name(name), home.bundle()
    waves = (np.asarray(one, np.float32) if isinstance(one, np.ndarray) else read_audio(one) for one in recordings)
    sitting = prepare_sitting(bundle, find_speech(bundle, waves))
    with home.people() as people:
        store_sitting(people, name, sitting, existing, consent_date)
    return Enrolment(name, sitting.model.speech_s, sitting.warnings + likeness_warnings(bundle, name, sitting.sample))
