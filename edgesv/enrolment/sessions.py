"""Enrol a person's voice."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.augment.augmenter import Augmenter
from edgesv.decision.backend import enough_speech
from edgesv.enrolment.speech import find_speech, speech_pieces, spoken_s, usable_speech
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.speaker.cosine import confirm_cohort, mixture_cohort, unit
from edgesv.speaker.supervector import SupervectorModel
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import Model, People, clean_name
from edgesv.store.voices import stored
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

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
class Session:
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
    excess = halves[0] @ halves[1] - cohort.cohort_offset(halves).mean()
    return bool(side.any() and not side.all() and excess < calibration.score_at(TWO_VOICES_RATE))


def prepare_session(bundle: Bundle, utterances: Sequence[Utterance]) -> Session:
    usable, warnings = usable_speech(utterances)
    if _sounds_like_two_people(bundle, usable):
        warnings.append("the recordings do not sound like one person; whoever else is in them may be let in")
    augmenter = Augmenter(bundle.background.frame_processor, bundle.background.detector)
    arrays = make_voiceprint(augmenter, bundle.background.mixture, bundle.confirm_model, speech_pieces(usable))
    sample = sorted(filter(enough_speech, usable), key=lambda one: -one.speech_s)[:SAMPLED_UTTERANCES]
    return Session(stored("voice", arrays, spoken_s(usable), bundle.site), warnings, sample)


def likeness_warnings(bundle: Bundle, name: str, sample: Sequence[Utterance]) -> list[str]:
    """Of others in the bundle for whom this speech passes."""
    if not set(bundle.voices) - {name} or not bundle.backend.calibration:
        return []
    threshold = bundle.backend.calibration.score_at(bundle.false_accept_rate / len(bundle.voices))
    passes: Counter[str] = Counter()
    for utterance in sample:
        scores, crowded = bundle.backend.compare(utterance)
        passes.update(bundle.backend.names[int(at)] for at in np.flatnonzero(scores - crowded >= threshold))
    others = [other for other, count in passes.items() if other != name and 2 * count >= len(sample)]
    return [f"this voice sounds like {other}, who is also enrolled" for other in others]


def store_session(people: People, name: str, session: Session, existing: Existing, consent_date: date | None) -> None:
    if existing == "add":
        people.update(name, [session.model])
    elif existing == "replace" and name in people:
        people.update(name, [session.model], dropping=["voice"])
    else:
        people.create(name, [session.model], consent_date or date.today())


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
    session = prepare_session(bundle, find_speech(bundle, waves))
    with home.people() as people:
        store_session(people, name, session, existing, consent_date)
    return Enrolment(name, session.model.speech_s, session.warnings + likeness_warnings(bundle, name, session.sample))
