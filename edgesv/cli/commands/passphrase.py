from pathlib import Path

import click

from edgesv.audio.files import recordings_among
from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import Failures, emit, say
from edgesv.enrolment import memos, teaching
from edgesv.store.home import Home
from edgesv.store.people import clean_name


@click.command("passphrase")
@click.argument("name")
@click.argument("recordings", metavar="[AUDIO]...", nargs=-1, type=Path)
@home_option
@json_option
def command(name: str, recordings: tuple[Path, ...], home: Home, as_json: bool) -> None:
    """Teach an enrolled person's passphrase from three takes, in one file or three, or at the microphone."""
    name, bundle, failures = clean_name(name), home.bundle(), Failures()
    with home.people() as people:
        people.require(name)
        if len(files := recordings_among(recordings)) == 1:
            model = teaching.passphrase_model(bundle, name, memos.repeated_passphrase(bundle, files[0]))
        elif recordings:
            takes = []
            for file in files:
                with failures.noted():
                    takes.append((file, teaching.take_from_file(bundle, file, teaching.PHRASE_S)))
            for at in reversed(teaching.disagreeing(bundle, [take for _, take in takes])):
                failures.add(f"{takes.pop(at)[0]}: unlike the other takes, so it was left out")
            model = teaching.passphrase_model(bundle, name, [take for _, take in takes])
        else:
            from edgesv.cli.guide import guided

            with guided(home, bundle) as guide:
                model = teaching.passphrase_model(bundle, name, guide.passphrase())
        people.update(name, [model], dropping=["passphrase"])
    emit({"name": name, "speech_s": model.speech_s}) if as_json else say(f"Learnt {name}'s passphrase.")
    failures.exit()
