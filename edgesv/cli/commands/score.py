from pathlib import Path

import click

from edgesv.audio.files import stream_audio
from edgesv.cli.loading import chosen_bundle
from edgesv.cli.options import home_option, json_option, model_option, recordings_argument
from edgesv.cli.output import Failures, emit, say
from edgesv.cli.progress import progress
from edgesv.errors import AudioError
from edgesv.store.home import Home

SHOWN_PEOPLE = 5


@click.command("score")
@recordings_argument
@model_option
@home_option
@json_option
def command(recordings: tuple[str, ...], model: Path | None, home: Home, as_json: bool) -> None:
    """Score all the speech of each recording against everyone enrolled. Higher is a better match."""
    bundle, failures = chosen_bundle(model, home), Failures()
    for file in progress(recordings, "Scoring", len(recordings)):
        with failures.noted(AudioError):
            scores = bundle.score(stream_audio(file))
            if as_json:
                emit({"file": file, "scores": scores})
            elif scores:
                best = sorted(scores, key=scores.__getitem__, reverse=True)[:SHOWN_PEOPLE]
                say(f"{file}: " + ", ".join(f"{name} {scores[name]:.3f}" for name in best))
            else:
                say(f"{file}: too little speech")
    failures.exit()
