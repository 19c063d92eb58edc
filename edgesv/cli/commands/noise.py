from dataclasses import replace
from pathlib import Path

import click

from edgesv.audio.files import read_audio
from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import complain, emit, say
from edgesv.door.duplex import borrowed_microphone
from edgesv.errors import EnrolmentError
from edgesv.store.files import write_private
from edgesv.store.home import Home
from edgesv.train.site_noise import FEWEST_NOISE_S, MOST_NOISE_S, learn_site_noise
from edgesv.units import level_dbfs


@click.command("noise")
@click.argument("recording", metavar="[AUDIO]", required=False, type=Path)
@click.option("--seconds", type=click.IntRange(FEWEST_NOISE_S + 1, MOST_NOISE_S), default=10, help="At the microphone.")
@home_option
@json_option
def command(recording: Path | None, seconds: int, home: Home, as_json: bool) -> None:
    """Learn the noise that every stream starts from, from a recording of the empty porch or from the microphone."""
    bundle = home.bundle()
    if recording:
        samples = read_audio(recording)
    else:
        with borrowed_microphone(home) as microphone:
            complain(f"stay quiet for {seconds} s", "recording")
            samples = microphone.record(seconds)
    try:
        noise = learn_site_noise(bundle, samples)
    except EnrolmentError as error:
        raise EnrolmentError(f"{recording or 'microphone'}: {error}") from error
    write_private(home.site_file, replace(bundle.site, noise=noise).to_bytes())
    level = round(level_dbfs(samples), 1)
    emit({"level_dbfs": level}) if as_json else say(f"Learnt the site's noise, at {level} dBFS.")
