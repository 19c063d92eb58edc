import click
import msgspec

from edgesv.cli.options import confirm_option, home_option, json_option
from edgesv.cli.output import emit, say, table
from edgesv.cli.progress import downloaded
from edgesv.door.system.budget import measure_usage
from edgesv.errors import EdgesvError
from edgesv.store.creation import choose_models
from edgesv.store.home import Home
from edgesv.store.profile import load_profile

MINUTES = 3
LABELS = {"cpu_percent": "CPU, % of one core", "memory_mib": "Peak memory, MiB", "decision_ms": "Slowest decision, ms"}

STAGES = {
    "passphrase_listening": "Listening on after the passphrase",
    "passphrase_computing": "Computing before the prompt",
    "prompt": "The prompt",
    "answer_listening": "Listening on after the answer",
    "answer_computing": "Computing the decision",
}


@click.command("bench")
@click.option("--profile", metavar="NAME_OR_YAML", help="Measure this profile instead of the home.")
@confirm_option
@home_option
@json_option
def command(profile: str | None, confirm_model: str | None, home: Home, as_json: bool) -> None:
    """Measure this device on a synthetic door, and time a visit's stages. It fails if the budget is not kept."""
    if profile or confirm_model:
        _, bundle = choose_models(load_profile(profile or "default"), confirm_model, None, downloaded)
    else:
        bundle = home.bundle()
    usage, budget = (msgspec.structs.asdict(one) for one in (measure_usage(bundle, MINUTES), bundle.profile.budget))
    over = [key for key in budget if usage[key] > budget[key]]
    from edgesv.evaluate.delays import visit_delays_ms  # only now, since enrolling takes more memory than a door does

    delays_ms = visit_delays_ms(bundle)
    if as_json:
        emit({"measured": usage, "budget": budget, "kept": not over, "visit_ms": delays_ms})
    else:
        rows = (
            [LABELS[key], f"{usage[key]:.3g}", f"{budget[key]:g}", "no" if key in over else "yes"] for key in budget
        )
        table(["", "Measured", "Budget", "Kept"], rows)
        say()
        table(["A visit", "ms"], ([STAGES[stage], f"{ms:.0f}"] for stage, ms in delays_ms.items()))
    if over:
        raise EdgesvError(f"over the profile's budget: {', '.join(over)}")
