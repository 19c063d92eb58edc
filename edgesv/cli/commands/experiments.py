from pathlib import Path
from statistics import mean

import click

from edgesv.audio.files import audio_files_in
from edgesv.cli.options import FILE, FOLDER, json_option, seed_option
from edgesv.cli.output import command_line, emit, say, table
from edgesv.cli.progress import progress
from edgesv.errors import needs_extra
from edgesv.evaluate.experiments import run_experiments
from edgesv.evaluate.protocol import conditions, folder_protocol
from edgesv.store.creation import choose_models
from edgesv.store.files import write_private
from edgesv.store.profile import load_profile
from edgesv.train.speakers import Speakers

SNRS_DB = (20, 15, 10, 5)


@click.command("experiments")
@click.argument("corpus", type=FOLDER)
@click.option("--part", default="same", help="Test CORPUS/eval/<speaker>/PART.")
@click.option("--report", type=FILE, help="Write an HTML report.")
@seed_option
@json_option
def command(corpus: Path, part: str, report: Path | None, seed: int, as_json: bool) -> None:
    """Run the papers' experiments on CORPUS, which holds background/, eval/ and noise/."""
    if report:
        with needs_extra("plot"):
            from edgesv.evaluate.page import experiments_page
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
    headings = ["Features", "α", "Coloured", "Max rule", *(mix.label for mix in mixes), "Mean in noise"]
    if not as_json:
        say("Equal error rate, %")
        table(headings, lines)
    if report:
        method = {
            "Command": command_line(),
            "Noises": ", ".join(file.name for file in audio_files_in(corpus / "noise")),
            "Tests": f"{len(protocol.tests)} whole recordings, against {len(protocol.models)} speakers",
        }
        write_private(report, experiments_page(method, headings, lines))
