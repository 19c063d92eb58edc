"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path

import click

from edgesv.store.home import Home

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d"])
PERCENT = click.FloatRange(0.001, 5)

home_option = click.option(
    "--home",
    metavar="DIR",
    callback=lambda _context, _option, path: Home(path),
    help="The door's folder (default: $EDGESV_HOME, else the platform's data folder).",
)
json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
seed_option = click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same result.")
profile_option = click.option("--profile", default="default", metavar="NAME_OR_YAML", help="Which pipeline to run.")
confirm_option = click.option("--confirm-model", metavar="NAME_OR_FILE", help="`campplus`, or a sherpa-onnx model.")
background_option = click.option("--background", type=FILE, help="A model from `edgesv-train background`.")
model_option = click.option("--model", type=FILE, help="Run from this exported npz instead of a home.")
recordings_argument = click.argument("recordings", metavar="AUDIO...", nargs=-1, required=True)
keep_option = click.option(
    "--keep-recordings/--no-keep-recordings",
    default=None,
    help="The person agrees that their speech is kept, for `rebuild`. At the microphone, they are asked.",
)


def serving_options(required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    options = [
        click.option("--uri", default="tcp://127.0.0.1:10350", help="Where to listen."),
        click.option("--upstream", required=required, metavar="tcp://HOST:PORT", help="The speech-to-text service."),
        click.option("--tag-speaker", is_flag=True, help="Put `[Name] ` before each transcript."),
        click.option("--allow-strangers", is_flag=True, help="Pass on other voices too, with no name."),
    ]
    return lambda command: reduce(lambda wrapped, option: option(wrapped), reversed(options), command)
