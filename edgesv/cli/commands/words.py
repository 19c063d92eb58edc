from pathlib import Path

import click

from edgesv.cli.options import FOLDER, home_option, json_option
from edgesv.cli.output import Failures, emit, say, warn
from edgesv.enrolment import teaching
from edgesv.store.home import Home
from edgesv.store.people import clean_name


@click.command("words")
@click.argument("name")
@click.option("--from-dir", type=FOLDER, help="Takes named DIR/<digit>_<take>.<ext>. With none, the microphone.")
@home_option
@json_option
def command(name: str, from_dir: Path | None, home: Home, as_json: bool) -> None:
    """Teach how an enrolled person says 0 to 9, in any language. It replaces the digits that they taught before."""
    name, bundle, failures = clean_name(name), home.bundle(), Failures()
    with home.people() as people:
        people.require(name)
        if from_dir:
            takes = {}
            for digit, file in teaching.digit_files(from_dir):
                with failures.noted():
                    takes[file] = digit, teaching.take_from_file(bundle, file, teaching.DIGIT_S)
            model = teaching.words_model(bundle, name, list(takes.values()))
            for digit in range(10):
                files = [file for file in takes if takes[file][0] == digit]
                for at in teaching.disagreeing(bundle, [takes[file][1] for file in files]):
                    warn(f"{files[at]}: unlike the other takes of {digit}")
        else:
            from edgesv.cli.guide import guided

            with guided(home, bundle) as guide:
                model = guide.digits(bundle, name)
        people.update(name, [model], dropping=["words"])
    emit({"name": name, "speech_s": model.speech_s}) if as_json else say(f"Learnt {name}'s digits.")
    failures.exit()
