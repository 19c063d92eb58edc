import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from edgesv.audio.files import stream_blocks
from edgesv.cli.decisions import describe
from edgesv.cli.loading import chosen_bundle
from edgesv.cli.options import FILE, home_option, json_option, model_option, recordings_argument
from edgesv.cli.output import Failures, emit, say
from edgesv.cli.progress import progress
from edgesv.decision.decision import Decision
from edgesv.errors import AudioError, needs_extra
from edgesv.store.home import Home


def _digits(_context: object, _option: object, text: str | None) -> list[int] | None:
    if text is not None and not re.fullmatch(r"[ ,-]*([0-9][ ,-]*)+", text):
        raise click.BadParameter('expected digits, such as "4 7 2 9"')
    return None if text is None else [int(digit) for digit in re.findall("[0-9]", text)]


@click.command("replay")
@recordings_argument
@click.option("--claim", metavar="NAME", help="Accept only this person.")
@click.option("--expect", metavar="DIGITS", callback=_digits, help='Accept only these digits, such as "4 7 2 9".')
@click.option("--plot", type=FILE, help="Draw one recording's frames, scores and decisions (png, svg or pdf).")
@model_option
@home_option
@json_option
def command(
    recordings: tuple[str, ...],
    claim: str | None,
    expect: list[int] | None,
    plot: Path | None,
    model: Path | None,
    home: Home,
    as_json: bool,
) -> None:
    """Run each recording through the door's verifier, as a fresh stream. `-` is a WAV stream on standard input."""
    if plot and len(recordings) > 1:
        raise click.UsageError("--plot draws one recording at a time")
    bundle, failures = chosen_bundle(model, home), Failures()

    def decisions_of(file: str) -> Iterator[Decision]:
        verifier, blocks = bundle.verifier(claim, expect), stream_blocks(file, bundle.profile.block_ms)
        if not plot:
            return verifier.decisions(blocks)
        with needs_extra("plot"):
            from edgesv.evaluate.replay_plot import plotted_decisions

        return plotted_decisions(verifier, bundle.backend, blocks, plot)

    for file in progress(recordings, "Replaying", len(recordings)):
        with failures.noted(AudioError):
            decision = None
            for decision in decisions_of(file):
                emit({"file": file, **asdict(decision)}) if as_json else say(f"{file}  {describe(decision)}")
            if not (decision or as_json):
                say(f"{file}  no speech")
    failures.exit()
