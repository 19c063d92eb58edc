import click

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, plain
from edgesv.door.system.checks import findings
from edgesv.errors import EdgesvError
from edgesv.store.home import Home

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command("doctor")
@home_option
@json_option
def command(home: Home, as_json: bool) -> None:
    """Check the settings, files, models, microphone, loudspeaker, pins and CPU. It fails if it finds a problem."""
    troubled = []
    for part, finding in findings(home):
        troubled += [part] * (finding.level == "problem")
        if as_json:
            emit({"part": part, **finding._asdict()})
            continue
        click.echo(f"{click.style(finding.level.ljust(8), COLOURS[finding.level])} {part}: {plain(finding.text)}")
        if finding.remedy:
            click.echo(f"{'':8} remedy: {plain(finding.remedy)}")
    if troubled:
        raise EdgesvError(f"problems with: {', '.join(dict.fromkeys(troubled))}")
