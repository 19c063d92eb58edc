from datetime import datetime
from pathlib import Path

import click

from edgesv.audio.files import recordings_among, speaker_folders
from edgesv.cli.enrolling import Terms, from_files, from_memos, from_microphone, from_satellite
from edgesv.cli.options import DATE, FILE, FOLDER, home_option, json_option, keep_option
from edgesv.cli.output import emit, say
from edgesv.enrolment.sessions import Existing
from edgesv.store.home import Home
from edgesv.store.people import clean_name


@click.command("enroll")
@click.argument("name", required=False)
@click.argument("recordings", metavar="[AUDIO]...", nargs=-1, type=Path)
@click.option("--from-dir", type=FOLDER, help="Enrol everyone in DIR/<name>/<audio files>.")
@click.option("--passphrase", type=FILE, help="One recording of their passphrase, three times.")
@click.option("--counting", type=FILE, help="One recording of them counting from 0 to 9, three times.")
@click.option("--satellite", is_flag=True, help="From the commands that reach `edgesv serve` on this home.")
@click.option("--add", is_flag=True, help="Add speech, best from another day, to a person who is enrolled.")
@click.option("--undo-add", is_flag=True, help="Take back the speech that was added last.")
@click.option("--forget-learnt", is_flag=True, help="Forget what the door has learnt from their answers.")
@click.option("--replace", "anew", is_flag=True, help="Replace the voiceprint of a person who is enrolled.")
@click.option("--voice-only", is_flag=True, help="At the microphone, skip the passphrase and the digits.")
@click.option("--consent-date", type=DATE, help="When the person agreed to be enrolled (default: today).")
@keep_option
@home_option
@json_option
def command(
    name: str | None,
    recordings: tuple[Path, ...],
    from_dir: Path | None,
    passphrase: Path | None,
    counting: Path | None,
    satellite: bool,
    add: bool,
    undo_add: bool,
    forget_learnt: bool,
    anew: bool,
    voice_only: bool,
    consent_date: datetime | None,
    keep_recordings: bool | None,
    home: Home,
    as_json: bool,
) -> None:
    """Enrol a person from about 30 s of speech: from files or folders, or with none, at the door's microphone.

    At the microphone, run it again to go on where it was stopped.
    """
    if (name is None) == (from_dir is None):
        raise click.UsageError("give either a NAME or --from-dir")
    if add + anew + undo_add + forget_learnt > 1 or ((undo_add or forget_learnt) and (recordings or from_dir)):
        raise click.UsageError(
            "give one of --add and --replace, or of --undo-add and --forget-learnt with a NAME alone"
        )
    if (passphrase or counting) and not (name and recordings):
        raise click.UsageError("--passphrase and --counting need a NAME and a recording of talk")
    if satellite and (recordings or from_dir):
        raise click.UsageError("--satellite takes a NAME alone")
    existing: Existing = "add" if add else "replace" if anew else "refuse"
    terms = Terms(existing, consent_date.date() if consent_date else None, bool(keep_recordings), as_json)
    if name is None:
        assert from_dir
        from_files(home, speaker_folders(from_dir, keep_empty=True), terms)
    elif undo_add or forget_learnt:
        with home.people() as people:
            if undo_add:
                people.undo_add(clean_name(name))
            else:
                people.update(clean_name(name), [], dropping=["learnt"])
        text = f"Took back what was {'last added to' if undo_add else 'learnt of'} {name}."
        emit({"name": name}) if as_json else say(text)
    elif satellite:
        from_satellite(home, name, terms)
    elif passphrase or counting:
        from_memos(home, name, recordings_among(recordings), passphrase, counting, terms)
    elif recordings:
        from_files(home, {name: recordings_among(recordings)}, terms)
    else:
        from_microphone(home, name, terms, keep_recordings, voice_only)
