from pathlib import Path

import click

from edgesv.cli.options import FILE, FOLDER, home_option, json_option, keep_option
from edgesv.cli.output import Failures, emit, say, warn
from edgesv.enrolment import memos, teaching
from edgesv.errors import EnrolmentError
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import clean_name


def _from_files(bundle: Bundle, folder: Path, only: int | None, failures: Failures) -> teaching.Takes:
    takes = {}
    for digit, file in teaching.digit_files(folder):
        if only in (None, digit):
            with failures.noted():
                takes[file] = digit, teaching.take_from_file(bundle, file, teaching.DIGIT_S)
    if not takes:
        raise EnrolmentError(f"{folder}: no usable take{'' if only is None else f' of {only}'}")
    for digit in range(10):
        files = [file for file in takes if takes[file][0] == digit]
        for at in teaching.disagreeing(bundle, [takes[file][1] for file in files]):
            warn(f"{files[at]}: unlike the other takes of {digit}")
    return list(takes.values())


@click.command("words")
@click.argument("name")
@click.option("--from-dir", type=FOLDER, help="Takes named DIR/<digit>_<take>.<ext>.")
@click.option("--counting", type=FILE, help="One recording of them counting from 0 to 9, three times.")
@click.option("--digit", type=click.IntRange(0, 9), help="Teach only this one again.")
@click.option("--add", is_flag=True, help="With --digit: a second way to say it, such as “oh”.")
@keep_option
@home_option
@json_option
def command(
    name: str,
    from_dir: Path | None,
    counting: Path | None,
    digit: int | None,
    add: bool,
    keep_recordings: bool | None,
    home: Home,
    as_json: bool,
) -> None:
    """Teach how an enrolled person says 0 to 9, in any language, from files or else at the microphone.

    It replaces the digits that they taught before.
    """
    if (counting and (from_dir or digit is not None)) or (add and digit is None):
        raise click.UsageError("--counting goes alone, and --add needs --digit")
    name, bundle, failures = clean_name(name), home.bundle(), Failures()
    bundle.require(name)
    with home.people() as people:
        old = next((model for model in people.models_of(name) if model.kind == "words"), None)
        if digit is not None and not old:
            raise EnrolmentError(f"{name} has taught no digits yet; leave out --digit")
        takes: teaching.Takes = []
        if from_dir:
            takes = _from_files(bundle, from_dir, digit, failures)
        elif counting:
            takes = memos.counted_digits(bundle, counting)
        else:
            from edgesv.cli.guide import guided
            from edgesv.cli.lessons import agrees_to_keeping, teach_digits

            keep = digit is None and agrees_to_keeping(keep_recordings)
            with guided(home, bundle) as guide:
                if digit is None:
                    teach_digits(guide, bundle, people, name, keep)
                else:
                    takes = [(digit, take) for take in guide.takes(str(digit), teaching.DIGIT_S)]
        if old and digit is not None:
            people.update(name, [teaching.with_digit_taught(bundle, name, old, takes, add)], dropping=["words"])
        elif takes:
            people.update(name, [teaching.words_model(bundle, name, takes, bool(keep_recordings))], ["words", "draft"])
        speech_s = next(model.speech_s for model in people.models_of(name) if model.kind == "words")
    emit({"name": name, "speech_s": speech_s}) if as_json else say(f"Learnt {name}'s digits.")
    failures.exit()
