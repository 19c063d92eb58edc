from dataclasses import asdict
from pathlib import Path

import click

from edgesv.cli.options import PERCENT, home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.cli.progress import downloaded
from edgesv.enrolment.comparison import compare
from edgesv.enrolment.rebuild import NO_CONFIRM_MODEL


@click.command("compare")
@click.argument("first", metavar="A", type=Path)
@click.argument("second", metavar="B", type=Path)
@click.option("--confirm-model", default="campplus", metavar="NAME_OR_FILE", help="Or `none`, which needs no download.")
@click.option("--false-accept-percent", type=PERCENT, default=0.1, help="How often two people may be taken for one.")
@home_option
@json_option
def command(
    first: Path, second: Path, confirm_model: str, false_accept_percent: float, home: object, as_json: bool
) -> None:
    """Say whether one person speaks in two recordings. It needs no home."""
    model = None if confirm_model == NO_CONFIRM_MODEL else downloaded(confirm_model)
    found = compare(first, second, model, false_accept_percent)
    verdict = "The same speaker" if found.same_speaker else "Not shown to be the same speaker"
    emit(asdict(found)) if as_json else say(f"{verdict} (score {found.score:.2f}, threshold {found.threshold:.2f}).")
