from pathlib import Path

import click

from edgesv.cli.options import FILE, FOLDER, confirm_option, json_option, profile_option, seed_option
from edgesv.cli.output import emit, say
from edgesv.cli.progress import downloaded, progress
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.store.files import replacing
from edgesv.store.profile import load_profile
from edgesv.train.background import train_background


@click.command("background")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--out", type=FILE, default="background.npz", help="Where to write it.")
@click.option("--replace", "overwrite", is_flag=True, help="Overwrite --out if it exists.")
@click.option("--sessions", type=FOLDER, help="Other speakers, recorded on more than one day, to weigh the scores on.")
@profile_option
@confirm_option
@seed_option
@json_option
def command(
    folder: Path,
    out: Path,
    overwrite: bool,
    sessions: Path | None,
    profile: str,
    confirm_model: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train a background model from a folder for each speaker, for `edgesv init --background`.

    It is calibrated at simulated doors, and so is --confirm-model if one is given.
    """
    settings = load_profile(profile)
    if out.exists() and not overwrite:
        raise click.UsageError(f"{out} exists; use --replace, or another --out")
    confirm = EmbeddingModel(downloaded(confirm_model)) if confirm_model else None
    with replacing(out) as scratch:
        scratch.write_bytes(train_background(folder, settings, confirm, seed, progress, sessions).to_bytes())
    emit({"file": str(out)}) if as_json else say(f"Wrote {out}. Use it with `edgesv init --background`.")
