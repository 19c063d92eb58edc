"""Enrol from each kind of source, and report on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from edgesv.audio.files import read_audio
from edgesv.cli.output import Failures, complain, emit, say, warn
from edgesv.cli.progress import progress
from edgesv.dialogue.sounds import Prompts
from edgesv.enrolment import memos, teaching
from edgesv.enrolment.sessions import Existing, Session, prepare_session, session_warnings, store_session
from edgesv.enrolment.speech import Found, find_speech, spoken_s
from edgesv.errors import AudioError, ConfigError, EnrolmentError
from edgesv.parallel import in_parallel
from edgesv.serve.handover import commands_for_enrolment
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import People, clean_name
from edgesv.store.voices import load_voices
from edgesv.units import Floats

SATELLITE_S = 25
BATCH_PEOPLE = 64  # their sample utterances wait in memory until they can be compared with each other


@dataclass(frozen=True)
class Terms:
    existing: Existing
    consent_date: date | None
    keep_recordings: bool
    as_json: bool

    def session(self, bundle: Bundle, name: str, found: Sequence[Found]) -> Session:
        return prepare_session(bundle, found, name if self.existing == "add" else None, self.keep_recordings)

    def checked_name(self, people: People, name: str) -> str:
        name = clean_name(name)
        if self.existing == "refuse":
            people.refuse_if_enrolled(name)
        elif self.existing == "add":
            people.require(name)
        return name

    def report(self, bundle: Bundle, prompts: Prompts, name: str, session: Session) -> None:
        warnings = session_warnings(bundle, name, session, prompts)
        if self.as_json:
            emit({"name": name, "speech_s": session.model.speech_s, "warnings": warnings})
        else:
            say(f"Enrolled {name} from {session.model.speech_s:.0f} s of speech.")
        for warning in warnings:
            warn(f"{name}: {warning}")


def _session_from(bundle: Bundle, name: str, files: Sequence[Path], terms: Terms) -> tuple[Session | None, list[str]]:
    problems: list[str] = []

    def readable() -> Iterator[tuple[str, Floats]]:
        for file in files:
            try:
                yield str(file), read_audio(file)
            except AudioError as error:
                problems.append(str(error))

    try:
        return terms.session(bundle, name, find_speech(bundle, readable())), problems
    except EnrolmentError as error:
        return None, [*problems, f"not enrolled: {error}"]


def from_files(home: Home, files: dict[str, list[Path]], terms: Terms) -> None:
    bundle, prompts, failures, jobs = home.bundle(), home.prompts(), Failures(), []
    with home.people() as people:
        for given, own in files.items():
            with failures.noted(ConfigError), failures.noted(EnrolmentError):
                jobs.append((terms.checked_name(people, given), own))
    waiting: list[tuple[str, Session]] = []
    sessions = in_parallel(lambda job: _session_from(bundle, *job, terms), jobs, "Enrolling", progress)
    for at, ((name, _), (session, problems)) in enumerate(zip(jobs, sessions, strict=True), 1):
        for problem in problems:
            failures.add(f"{name}: {problem}")
        if session:
            with failures.noted(EnrolmentError), home.people() as people:
                store_session(people, name, session, terms.existing, terms.consent_date)
                waiting.append((name, session))
        if len(waiting) == BATCH_PEOPLE or at == len(jobs):
            everyone = bundle.with_people_of(home)
            while waiting:
                terms.report(everyone, prompts, *waiting.pop(0))
    failures.exit()


def from_memos(
    home: Home, name: str, talk: Sequence[Path], passphrase: Path | None, counting: Path | None, terms: Terms
) -> None:
    bundle, prompts = home.bundle(), home.prompts()
    with home.people() as people:
        name = terms.checked_name(people, name)
        session = terms.session(bundle, name, find_speech(bundle, ((str(file), read_audio(file)) for file in talk)))
        known, _ = load_voices([(name, session.model)], bundle.site, name)
        with_them, taught = replace(bundle, voices=bundle.voices | known), []
        if passphrase:
            taught.append(teaching.passphrase_model(with_them, name, memos.repeated_passphrase(bundle, passphrase)))
        if counting:
            digits = memos.counted_digits(bundle, counting)
            taught.append(teaching.words_model(with_them, name, digits, terms.keep_recordings))
        store_session(people, name, session, terms.existing, terms.consent_date, taught)
    terms.report(bundle.with_people_of(home), prompts, name, session)


def from_microphone(home: Home, name: str, terms: Terms, keep: bool | None, voice_only: bool) -> None:
    from edgesv.cli import guide, lessons

    bundle, prompts, name = home.bundle(), home.prompts(), clean_name(name)
    voice_only |= terms.existing == "add"
    with home.people() as people:
        begun = people.one(name) if terms.existing == "refuse" and name in bundle.voices and not voice_only else None
        has_draft = any(model.kind == "draft" for model in people.models_of(name))
        if not begun or (begun.has_passphrase and begun.has_words and not has_draft):
            terms.checked_name(people, name)
        terms = replace(terms, keep_recordings=lessons.agrees_to_keeping(keep))
        with guide.guided(home, bundle) as leader:
            if not begun:
                talk = leader.speech(guide.TALK_S if voice_only else guide.TALK_BEFORE_DIGITS_S)
                session = terms.session(bundle, name, [Found("the microphone", utterance) for utterance in talk])
                store_session(people, name, session, terms.existing, terms.consent_date)
                terms.report(bundle := bundle.with_people_of(home), prompts, name, session)
            if voice_only:
                return
            if not (begun and begun.has_passphrase):
                lessons.teach_passphrase(leader, bundle, people, name)
            if not (begun and begun.has_words) or has_draft:
                lessons.teach_digits(leader, bundle, people, name, terms.keep_recordings)
            lessons.try_the_door(leader, home)


def from_satellite(home: Home, name: str, terms: Terms) -> None:
    """The first sender is the only one heard."""
    bundle, prompts, found = home.bundle(), home.prompts(), list[Found]()
    with home.people() as people:
        name = terms.checked_name(people, name)
        with commands_for_enrolment(home) as commands:
            complain(
                "say the wake word and then anything, again and again; no command is obeyed meanwhile", "listening"
            )
            first = None
            for number, (sender, samples) in enumerate(commands, 1):
                if sender == (first := first or sender):
                    found += find_speech(bundle, [(f"command {number}", samples)])
                    speech_s = spoken_s(one for _, one in found)
                    complain(f"{speech_s:.0f} of {SATELLITE_S} s of speech, from {sender}", "heard")
                    if speech_s >= SATELLITE_S:
                        break
        session = terms.session(bundle, name, found)
        store_session(people, name, session, terms.existing, terms.consent_date)
    terms.report(bundle.with_people_of(home), prompts, name, session)
