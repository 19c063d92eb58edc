from dataclasses import asdict
from pathlib import Path

import click

from edgesv.cli.options import background_option, home_option, json_option
from edgesv.cli.output import emit, say, warn
from edgesv.cli.progress import downloaded, progress
from edgesv.enrolment.rebuild import rebuild
from edgesv.store.home import Home


@click.command("rebuild")
@click.option("--profile", metavar="NAME_OR_YAML", help="Another pipeline, with its shipped background model.")
@click.option("--confirm-model", metavar="NAME_OR_FILE", help="`campplus`, a sherpa-onnx model, or `none`.")
@background_option
@click.option("--go-on", is_flag=True, help="Even if some people have no recordings. They lose their voiceprints.")
@home_option
@json_option
def command(
    profile: str | None, confirm_model: str | None, background: Path | None, go_on: bool, home: Home, as_json: bool
) -> None:
    """Change a home's models, all at once or not at all. Its people, words, hours, settings and log stay."""
    done = rebuild(home, profile, confirm_model, background, go_on, downloaded, progress)
    emit(asdict(done)) if as_json else say(f"Rebuilt {home.path}: {done.model_label}.")
    for warning in done.warnings:
        warn(warning)
    for name in done.without_voice:
        warn(f"{name} cannot get in until `edgesv-train enroll NAME --replace`")
