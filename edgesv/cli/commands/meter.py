from contextlib import suppress

import click
import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from edgesv.cli.decisions import describe
from edgesv.cli.options import home_option
from edgesv.cli.output import plain
from edgesv.decision.backend import enough_speech
from edgesv.decision.verifier import Verifier
from edgesv.door.duplex import borrowed_microphone
from edgesv.door.system.checks import CLIPPED_SAMPLE
from edgesv.store.home import Home
from edgesv.units import level_dbfs

RANGE_DB = 70
SCORE_EVERY_S = 1.0


@click.command("meter")
@home_option
def command(home: Home) -> None:
    """Show the microphone's level, the best score and each decision, until Ctrl-C. It opens nothing."""
    bundle, console = home.bundle(), Console(markup=False, highlight=False, emoji=False)
    verifier = bundle.verifier() if bundle.voices else Verifier(bundle.endpointer(), None)
    display = Progress(BarColumn(30), TextColumn("{task.description}", markup=False), console=console)
    task, best, scored_s = display.add_task("", total=RANGE_DB), "", 0.0
    with suppress(KeyboardInterrupt), borrowed_microphone(home) as microphone, display:
        for block in filter(len, microphone.blocks()):
            for decision in verifier.process(block):
                console.print(plain(describe(decision)))
            heard = verifier.growing
            if bundle.voices and heard and enough_speech(heard) and heard.end_s >= scored_s + SCORE_EVERY_S:
                scores, scored_s = bundle.backend.llrs(bundle.backend.evidence(heard)), heard.end_s
                best = f"{plain(bundle.backend.names[int(scores.argmax())])} {scores.max():.2f}"
            state = "CLIPPING" if np.abs(block).max() >= CLIPPED_SAMPLE else "speech" if heard else "noise"
            level = level_dbfs(block)
            display.update(
                task, completed=max(0, RANGE_DB + level), description=f"{level:4.0f} dBFS  {state:8}  {best}"
            )
