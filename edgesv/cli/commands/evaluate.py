from dataclasses import replace
from pathlib import Path

import click

from edgesv.audio.files import recordings_among
from edgesv.cli import options
from edgesv.cli.output import command_line, emit, say, table, warn
from edgesv.cli.progress import downloaded, progress
from edgesv.errors import needs_extra
from edgesv.evaluate.doors import households, measure_doors
from edgesv.evaluate.protocol import conditions, folder_protocol
from edgesv.evaluate.table import HEADINGS, figures_table, rows_of, worst_served
from edgesv.evaluate.trial_lists import list_protocol
from edgesv.evaluate.trials import enrolled, evaluate, score_lines
from edgesv.evaluate.visits import measure_visits
from edgesv.store.creation import choose_models
from edgesv.store.files import replacing, write_private
from edgesv.store.profile import load_profile


@click.command("evaluate")
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--part", help="Test only DIR/<speaker>/PART.")
@click.option(
    "--trials", type=options.FILE, help="A list of trials as VoxCeleb or Kaldi writes them, of the recordings in DIR."
)
@click.option("--noise", "noises", type=Path, multiple=True, help="A recording, or a folder of them, to mix in.")
@click.option(
    "--snr", "snrs_db", type=click.IntRange(-20, 60), multiple=True, help="In dB; repeat it (default: 15, 5)."
)
@click.option("--seconds", type=click.FloatRange(0.5, 3600), help="Use only this much of each test recording.")
@click.option("--false-accept-percent", type=options.PERCENT, default=0.1, help="Refusals are counted at this rate.")
@click.option("--doors", is_flag=True, help="Also try households' doors, with the door's own rule.")
@click.option("--visits", is_flag=True, help="Also make visits, from DIR/<speaker>/digits and passphrase.")
@click.option("--household", type=click.IntRange(1), default=5, help="People at each of those doors.")
@click.option("--scores", type=options.FILE, help="Write each trial's score, as JSON lines.")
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
    doors: bool,
    visits: bool,
    household: int,
    scores: Path | None,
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
    if trials and (doors or visits):
        raise click.UsageError("--doors and --visits need a folder for each speaker, not --trials")
    if report:
        with needs_extra("plot"):
            from edgesv.evaluate.page import evaluation_page
    protocol = list_protocol(folder, trials) if trials else folder_protocol(folder, part)
    if protocol.duplicate_trials:
        warn(f"{trials}: {protocol.duplicate_trials} lines repeat an earlier trial, and are counted once")
    if doors or visits:
        households(list(protocol.models), household)  # which refuses too few speakers before any work is done
    _, bundle = choose_models(load_profile(profile), confirm_model, background, downloaded)
    mixes, rate = conditions(noises, snrs_db or (15, 5)), false_accept_percent / 100
    bundle = enrolled(replace(bundle, false_accept_rate=rate), protocol, progress)
    results, more = evaluate(bundle, protocol, mixes, rate, seconds, seed, progress), {}
    if doors:
        more["Doors"] = measure_doors(bundle, protocol, mixes, household, seconds, seed, progress)
    if visits:
        more["Visits"] = measure_visits(bundle, folder, mixes, household, seed, progress)
    if as_json:
        for result in results:
            emit({"measure": "trials", "condition": result.label, **result.summary})
    else:
        table(HEADINGS, rows_of(results))
        say(f"Refusals are at {false_accept_percent:g}% of stranger trials accepted. Brackets hold 95% bounds.")
        for result in results:
            say(worst_served(result))
    for title, rows in more.items():
        for row in rows if as_json else ():
            emit({"measure": title.lower(), **row})
        if not as_json:
            say()
            table(*figures_table(rows))
    if scores:
        with replacing(scores) as scratch, scratch.open("wb") as file:
            file.writelines(score_lines(results))
    if report:
        method = {
            "Command": command_line(),
            "Models": bundle.model_label,
            "Noises": ", ".join(file.name for file in recordings_among(noises)) or "none",
            "Each test": f"its first {seconds:g} s" if seconds else "the whole recording",
        }
        write_private(report, evaluation_page(method, results, more))
