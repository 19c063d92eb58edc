from pathlib import Path

import click

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.dialogue.sounds import Prompts
from edgesv.enrolment.memos import ten_digits
from edgesv.errors import ConfigError, EnrolmentError
from edgesv.store.files import write_private
from edgesv.store.home import Home
from edgesv.store.prompts import packed_prompts


@click.command("prompts")
@click.argument("memo", metavar="[AUDIO]", required=False, type=Path)
@home_option
@json_option
def command(memo: Path | None, home: Home, as_json: bool) -> None:
    """Record the digits that the door speaks, by someone who is not enrolled.

    AUDIO counts from 0 to 9, with a short pause after each. With none, it uses the microphone.
    """
    bundle = home.bundle()
    if home.config().sound.prompts:
        raise ConfigError(f"{home.config_file}: `sound.prompts` would be played instead; delete that line first")
    if memo:
        words = ten_digits(bundle, memo)
    else:
        from edgesv.cli.guide import guided

        with guided(home, bundle) as guide:
            guide.tell("Say the digits clearly, in the household's language, with a short pause after each.")
            words = [word for digits in (range(5), range(5, 10)) for _, word in guide.string(digits)]
    waves = [word.samples - word.samples.mean() for word in words]
    if bundle.voices and (barred := bundle.barred_by(Prompts(waves))):
        raise EnrolmentError(f"this voice passes as {', '.join(barred)}, so a recording of the door would open it")
    write_private(home.prompts_file, packed_prompts(waves))
    emit({"file": str(home.prompts_file)}) if as_json else say("Recorded the prompts. Restart the daemon to use them.")
