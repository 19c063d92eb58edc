"""Enrol a person's voice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.augment.augmenter import Augmenter
from edgesv.decision.evidence import Evidence
from edgesv.enrolment.acoustics import acoustic_problems
from edgesv.enrolment.advice import door_advice
from edgesv.enrolment.likeness import passes_for, sounds_like_two_people
from edgesv.enrolment.speech import find_speech, speech_pieces, spoken_s, usable_speech
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import Model, People, clean_name
from edgesv.store.voices import Voice, stored
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

Existing = Literal["refuse", "add", "replace"]
SAMPLED_UTTERANCES, TELLING_SPEECH_S = 16, 1.0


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
    sample: list[Evidence]  # of some utterances, to compare with the people enrolled


def prepare_session(bundle: Bundle, utterances: Sequence[Utterance]) -> Session:
    usable, warnings = usable_speech(utterances)
    augmenter = Augmenter(bundle.background.frame_processor, bundle.background.detector)
    pieces, speech_s = speech_pieces(usable), spoken_s(usable)
    arrays = make_voiceprint(augmenter, bundle.background.mixtures, bundle.confirm_model, pieces)
    alone = replace(bundle, voices={"": Voice().add(arrays, speech_s)}).backend
    telling = [one for one in usable if one.speech_s >= TELLING_SPEECH_S]
    sample = [alone.evidence(one) for one in telling[:: 1 + len(telling) // SAMPLED_UTTERANCES]]
    if sounds_like_two_people(alone if alone.is_calibrated else replace(alone, confirm=None), sample):
        warnings.append("the recordings do not sound like one person; whoever else is in them may be let in")
    return Session(stored("voice", arrays, speech_s, bundle.site, problems=acoustic_problems(pieces)), warnings, sample)


def session_warnings(bundle: Bundle, name: str, session: Session) -> list[str]:
    """`bundle` has this person enrolled."""
    others = [other for other in passes_for(bundle.backend, session.sample) if other != name]
    return [
        *session.warnings,
        *(f"this voice sounds like {other}, who is also enrolled" for other in others),
        *(f"{text}, which means more refusals; {remedy}" for text, remedy in door_advice(bundle, name)),
    ]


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
    return Enrolment(name, session.model.speech_s, session_warnings(bundle.with_people_of(home), name, session))
