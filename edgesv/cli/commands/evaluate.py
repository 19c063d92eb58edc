from pathlib import Path

import click

from edgesv.cli import options
from edgesv.cli.output import emit, say, table
from edgesv.cli.progress import downloaded, progress
from edgesv.errors import needs_extra
from edgesv.evaluate.protocol import conditions, folder_protocol, list_protocol
from edgesv.evaluate.table import HEADINGS, rows_of, worst_served
from edgesv.evaluate.trials import evaluate
from edgesv.store.creation import choose_models
from edgesv.store.files import write_private
from edgesv.store.profile import load_profile


@click.command("evaluate")
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--part", help="Test only DIR/<speaker>/PART.")
@click.option("--trials", type=options.FILE, help="A VoxCeleb-style list, with paths below DIR.")
@click.option("--noise", "noises", type=Path, multiple=True, help="A recording, or a folder of them, to mix in.")
@click.option(
    "--snr", "snrs_db", type=click.IntRange(-20, 60), multiple=True, help="In dB; repeat it (default: 15, 5)."
)
@click.option("--seconds", type=click.FloatRange(0.5, 3600), help="Use only this much of each test recording.")
@click.option("--false-accept-percent", type=options.PERCENT, default=0.1, help="Refusals are counted at this rate.")
@click.option("--report", type=options.FILE, help="Write an HTML report.")
@options.profile_option
@options.confirm_option
@options.background_option
@options.seed_option
@options.json_option
def command(
    folder: Path,
    part: str | None,
    trials: Path | None,
    noises: tuple[Path, ...],
    snrs_db: tuple[int, ...],
    seconds: float | None,
    false_accept_percent: float,
    report: Path | None,
    profile: str,
    confirm_model: str | None,
    background: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Measure error rates. Each DIR/<speaker>/enroll is enrolled, and the rest is tested against everyone."""
    if snrs_db and not noises:
        raise click.UsageError("--snr needs --noise")
    if report:
        with needs_extra("plot"):
            from edgesv.evaluate.page import evaluation_page
    protocol = list_protocol(folder, trials) if trials else folder_protocol(folder, part)
    _, bundle = choose_models(load_profile(profile), confirm_model, background, downloaded)
    mixes = conditions(noises, snrs_db or (15, 5))
    results = evaluate(bundle, protocol, mixes, false_accept_percent / 100, seconds, seed, progress)
    if as_json:
        for result in results:
            emit({"condition": result.label, **result.summary})
    else:
        table(HEADINGS, rows_of(results))
        say(f"Refusals are at {false_accept_percent:g}% of stranger trials accepted. Brackets hold 95% bounds.")
        for result in results:
            say(worst_served(result))
    if report:
        title = f"{folder.resolve().name}, profile {profile}, {bundle.model_label}, seed {seed}"
        write_private(report, evaluation_page(title, results).encode(errors="replace"))
