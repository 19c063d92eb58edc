from pathlib import Path
from statistics import mean

import click

from edgesv.cli.options import FOLDER, json_option, seed_option
from edgesv.cli.output import emit, say, table
from edgesv.cli.progress import progress
from edgesv.evaluate.experiments import run_experiments
from edgesv.evaluate.protocol import conditions, folder_protocol
from edgesv.store.creation import choose_models
from edgesv.store.profile import load_profile
from edgesv.train.speakers import Speakers

SNRS_DB = (20, 15, 10, 5)


@click.command("experiments")
@click.argument("corpus", type=FOLDER)
@click.option("--part", default="same", help="Test CORPUS/eval/<speaker>/PART.")
@seed_option
@json_option
def command(corpus: Path, part: str, seed: int, as_json: bool) -> None:
    """Run the papers' experiments on CORPUS, which holds background/, eval/ and noise/."""
    protocol, mixes = folder_protocol(corpus / "eval", part), conditions([corpus / "noise"], SNRS_DB)
    _, bundle = choose_models(load_profile("paper"), None, None)
    lines = []
    for row in run_experiments(bundle, Speakers(corpus / "background", seed, progress), protocol, mixes, progress):
        settings, errors = row.settings, list(row.eer_percent.values())
        choices = {key: getattr(settings, key) for key in ("hurst", "alpha", "coloured_noise", "max_rule")}
        if as_json:
            emit({**choices, "eer_percent": row.eer_percent, "frames_counted_percent": row.frames_counted_percent})
        switches = ("yes" if on else "no" for on in (settings.coloured_noise, settings.max_rule))
        figures = (f"{error:.1f}" for error in (*errors, mean(errors[1:])))
        lines.append(["MFCC + pH" if settings.hurst else "MFCC", f"{settings.alpha:g}", *switches, *figures])
    if not as_json:
        say("Equal error rate, %")
        table(["Features", "α", "Coloured", "Max rule", *(mix.label for mix in mixes), "Mean in noise"], lines)
