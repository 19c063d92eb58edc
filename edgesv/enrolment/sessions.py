"""Enrol a person's voice."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import compress
from pathlib import Path
from typing import Literal

from edgesv.audio.intake import Audio, is_one_recording, samples_of
from edgesv.blas import on_one_thread
from edgesv.decision.backend import Backend
from edgesv.decision.evidence import Evidence
from edgesv.dialogue.sounds import Prompts
from edgesv.enrolment.acoustics import acoustic_problems
from edgesv.enrolment.advice import door_advice
from edgesv.enrolment.likeness import SAMPLED_UTTERANCES, other_voices, passes_for, sounds_like
from edgesv.enrolment.speech import FEWEST_S, Found, find_speech, places, speech_pieces, spoken_s, usable_speech
from edgesv.enrolment.voiceprints import voiceprint_for
from edgesv.errors import EnrolmentError, ModelError
from edgesv.store.bundle import LIKE_THE_PROMPTS, Bundle
from edgesv.store.home import Home
from edgesv.store.people import Model, People, clean_name
from edgesv.store.recordings import packed_recording
from edgesv.store.voices import stored, without_voice
from edgesv.units import RATE_HZ
from edgesv.vad.utterance import Utterance

Existing = Literal["refuse", "add", "replace"]
TELLING_SPEECH_S = 1.0
MAIN_VOICE_RATIO = 2


@dataclass(frozen=True)
class Enrolment:
    """Who was enrolled, from how many seconds of speech, and what the owner should know."""

    name: str
    speech_s: float
    warnings: list[str]


@dataclass(frozen=True)
class Session:
    """A voiceprint that is ready to store."""

    model: Model
    warnings: list[str]
    sample: list[Evidence]  # of some utterances, to compare with the people enrolled


def _one_voice(backend: Backend, usable: Sequence[Found]) -> tuple[list[Found], list[Evidence], list[str]]:
    """The main voice's utterances, the evidence of those long enough to tell by, and warnings."""
    telling = [one for one in usable if one.utterance.speech_s >= TELLING_SPEECH_S]
    heard = [backend.evidence(one) for _, one in telling]
    is_other, in_doubt = other_voices(backend, heard)
    warnings = ["the recordings may not be of one person; whoever else is in them may be let in"] * in_doubt
    if not (others := list(compress(telling, is_other))):
        return list(usable), heard, warnings
    kept = list(compress(telling, ~is_other))  # shorter utterances could be anyone's
    others_s, kept_s = (spoken_s(one for _, one in some) for some in (others, kept))
    if kept_s < max(FEWEST_S, MAIN_VOICE_RATIO * others_s):
        raise EnrolmentError(f"not one person's speech: {places(others)} sounds unlike {places(kept)}")
    warnings.append(f"{others_s:.1f} s in another voice was left out: {places(others)}")
    return kept, list(compress(heard, ~is_other)), warnings


def prepare_session(
    bundle: Bundle, found: Sequence[Found], adding_to: str | None = None, keep_recording: bool = False
) -> Session:
    """It leaves out or refuses what is not one person's speech, and with `adding_to`, what is not that person's."""
    usable, warnings = usable_speech(found)
    judge = bundle.with_stand_ins(1).calibrated_backend
    usable, heard, more_warnings = _one_voice(judge, usable)
    utterances = [one for _, one in usable]
    sample = heard[:: 1 + len(heard) // SAMPLED_UTTERANCES] or [judge.evidence(Utterance.joined(utterances))]
    if adding_to is not None:
        bundle.require(adding_to)
        if not (bundle.is_for_experiments or sounds_like(bundle.calibrated_backend, adding_to, sample)):
            raise EnrolmentError(
                f"this does not sound like {adding_to}; if it is, on another microphone, use --replace"
            )
    pieces, speech_s = speech_pieces(utterances), spoken_s(utterances)
    recording = packed_recording(pieces) if keep_recording else None
    model = stored(
        "voice", voiceprint_for(bundle, pieces), speech_s, bundle.site, recording, problems=acoustic_problems(pieces)
    )
    return Session(model, warnings + more_warnings, sample)


def session_warnings(bundle: Bundle, name: str, session: Session, prompts: Prompts) -> list[str]:
    """`bundle` has this person enrolled."""
    others = [other for other in passes_for(bundle.calibrated_backend, session.sample) if other != name]
    return [
        *session.warnings,
        *([LIKE_THE_PROMPTS] if name in bundle.barred_by(prompts) else []),
        *(f"this voice sounds like {other}, who is also enrolled" for other in others),
        *(f"{text}, which means more refusals; {remedy}" for text, remedy in door_advice(bundle, name)),
    ]


def store_session(
    people: People,
    name: str,
    session: Session,
    existing: Existing,
    consent_date: date | None,
    taught: Sequence[Model] = (),
) -> None:
    """With the words that were `taught` in the same sitting, all or nothing."""
    models, kinds = [session.model, *taught], [model.kind for model in taught]
    if existing == "add":
        people.update(name, models, dropping=kinds)
    elif existing == "replace" and name in people:
        if "words" not in kinds:
            with suppress(ModelError):  # damaged digits are taught again
                models += [without_voice(one) for one in people.models_of(name) if one.kind == "words"]
        people.update(name, models, dropping=["voice", "learnt", "draft", "words", *kinds])
    else:
        people.create(name, models, consent_date or date.today())


@on_one_thread
def enroll(
    home: Home,
    name: str,
    recordings: Audio | Iterable[Audio],
    existing: Existing = "refuse",
    consent_date: date | None = None,
    keep_recordings: bool = False,
    sample_rate: int = RATE_HZ,
) -> Enrolment:
    """Enrol `name` in `home`. Raises EnrolmentError, having changed nothing, if the speech will not do.

    `recordings` is one or several of: a path, or mono samples at `sample_rate` Hz as an array or 16-bit PCM bytes.
    `existing` says what to do if the name is taken. `consent_date` is when the person agreed, by default today, and
    `keep_recordings` says that they also agreed to their speech being kept.
    """
    name, bundle, prompts = clean_name(name), home.bundle(), home.prompts()
    several: Iterable[Audio] = [recordings] if is_one_recording(recordings) else recordings  # type: ignore[assignment,list-item]
    waves = (
        (str(one) if isinstance(one, str | Path) else f"recording {number}", samples_of(one, sample_rate))
        for number, one in enumerate(several, 1)
    )
    session = prepare_session(bundle, find_speech(bundle, waves), name if existing == "add" else None, keep_recordings)
    with home.people() as people:
        store_session(people, name, session, existing, consent_date)
    warnings = session_warnings(bundle.with_people_of(home), name, session, prompts)
    return Enrolment(name, session.model.speech_s, warnings)
