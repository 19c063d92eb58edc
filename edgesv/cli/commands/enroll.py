from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path

import click

from edgesv.audio.files import read_audio, recordings_among, speaker_folders
from edgesv.cli.options import DATE, FOLDER, home_option, json_option
from edgesv.cli.output import Failures, emit, say, warn
from edgesv.cli.progress import progress
from edgesv.dialogue.sounds import Prompts
from edgesv.enrolment.sessions import Existing, Session, prepare_session, session_warnings, store_session
from edgesv.enrolment.speech import Found, find_speech
from edgesv.errors import AudioError, ConfigError, EnrolmentError
from edgesv.parallel import in_parallel
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import People, clean_name
from edgesv.units import Floats

BATCH_PEOPLE = 64  # their sample utterances wait in memory until they can be compared with each other


def _session_from(
    bundle: Bundle, name: str, files: Sequence[Path], existing: Existing
) -> tuple[Session | None, list[str]]:
    problems: list[str] = []

    def readable() -> Iterator[tuple[str, Floats]]:
        for file in files:
            try:
                yield str(file), read_audio(file)
            except AudioError as error:
                problems.append(str(error))

    try:
        return prepare_session(bundle, find_speech(bundle, readable()), name if existing == "add" else None), problems
    except EnrolmentError as error:
        return None, [*problems, f"not enrolled: {error}"]


def _checked_name(people: People, name: str, existing: Existing) -> str:
    name = clean_name(name)
    if existing == "refuse":
        people.refuse_if_enrolled(name)
    elif existing == "add":
        people.require(name)
    return name


def _report(bundle: Bundle, prompts: Prompts, name: str, session: Session, as_json: bool) -> None:
    warnings = session_warnings(bundle, name, session, prompts)
    if as_json:
        emit({"name": name, "speech_s": session.model.speech_s, "warnings": warnings})
    else:
        say(f"Enrolled {name} from {session.model.speech_s:.0f} s of speech.")
    for warning in warnings:
        warn(f"{name}: {warning}")


def _from_files(
    home: Home, files: dict[str, list[Path]], existing: Existing, consent: date | None, as_json: bool
) -> None:
    bundle, prompts, failures, jobs = home.bundle(), home.prompts(), Failures(), []
    with home.people() as people:
        for given, own in files.items():
            with failures.noted(ConfigError), failures.noted(EnrolmentError):
                jobs.append((_checked_name(people, given, existing), own))
    waiting: list[tuple[str, Session]] = []
    sessions = in_parallel(lambda job: _session_from(bundle, *job, existing), jobs, "Enrolling", progress)
    for at, ((name, _), (session, problems)) in enumerate(zip(jobs, sessions, strict=True), 1):
        for problem in problems:
            failures.add(f"{name}: {problem}")
        if session:
            with failures.noted(EnrolmentError), home.people() as people:
                store_session(people, name, session, existing, consent)
                waiting.append((name, session))
        if len(waiting) == BATCH_PEOPLE or at == len(jobs):
            everyone = bundle.with_people_of(home)
            while waiting:
                _report(everyone, prompts, *waiting.pop(0), as_json)
    failures.exit()


def _from_microphone(
    home: Home, name: str, existing: Existing, consent: date | None, words: bool, as_json: bool
) -> None:
    from edgesv.cli.guide import guided

    bundle, prompts = home.bundle(), home.prompts()
    with home.people() as people:
        name = _checked_name(people, name, existing)
        with guided(home, bundle) as guide:
            found = [Found("the microphone", utterance) for utterance in guide.speech()]
            session = prepare_session(bundle, found, name if existing == "add" else None)
            store_session(people, name, session, existing, consent)
            bundle = bundle.with_people_of(home)
            _report(bundle, prompts, name, session, as_json)
            if words and existing != "add":
                people.update(name, [guide.passphrase(bundle, name)], dropping=["passphrase"])
                people.update(name, [guide.digits(bundle, name)], dropping=["words"])
                guide.tell(f"{name} can now use the door.")


@click.command("enroll")
@click.argument("name", required=False)
@click.argument("recordings", metavar="[AUDIO]...", nargs=-1, type=Path)
@click.option("--from-dir", type=FOLDER, help="Enrol everyone in DIR/<name>/<audio files>.")
@click.option("--add", is_flag=True, help="Add speech, best from another day, to a person who is enrolled.")
@click.option("--replace", "anew", is_flag=True, help="Replace the voiceprint of a person who is enrolled.")
@click.option("--voice-only", is_flag=True, help="At the microphone, skip the passphrase and the digits.")
@click.option("--consent-date", type=DATE, help="When the person agreed to be enrolled (default: today).")
@home_option
@json_option
def command(
    name: str | None,
    recordings: tuple[Path, ...],
    from_dir: Path | None,
    add: bool,
    anew: bool,
    voice_only: bool,
    consent_date: datetime | None,
    home: Home,
    as_json: bool,
) -> None:
    """Enrol a person from about 30 s of speech: from files or folders, or with none, at the door's microphone."""
    if (name is None) == (from_dir is None):
        raise click.UsageError("give either a NAME or --from-dir")
    if add and anew:
        raise click.UsageError("give either --add or --replace")
    existing: Existing = "add" if add else "replace" if anew else "refuse"
    consent = consent_date.date() if consent_date else None
    if from_dir:
        _from_files(home, speaker_folders(from_dir, keep_empty=True), existing, consent, as_json)
    elif name is not None and recordings:
        _from_files(home, {name: recordings_among(recordings)}, existing, consent, as_json)
    elif name is not None:
        _from_microphone(home, name, existing, consent, not voice_only, as_json)
