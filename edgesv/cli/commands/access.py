from datetime import datetime

import click
import msgspec
from msgspec.structs import replace

from edgesv.cli.options import DATE, home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.store.access import Hours
from edgesv.store.home import Home
from edgesv.store.people import clean_name


@click.command("access")
@click.argument("name")
@click.option("--hours", multiple=True, help="Such as 'mon-fri 08:00-17:30'. Repeat it; it replaces the old hours.")
@click.option("--any-hours", is_flag=True, help="Take the hours away.")
@click.option("--until", type=DATE, help="The last day on which they may come in.")
@click.option("--no-expiry", is_flag=True, help="Take the last day away.")
@click.option("--suspend/--resume", default=None, help="Keep them out, without erasing them.")
@home_option
@json_option
def command(
    name: str,
    hours: tuple[str, ...],
    any_hours: bool,
    until: datetime | None,
    no_expiry: bool,
    suspend: bool | None,
    home: Home,
    as_json: bool,
) -> None:
    """Show or set when a person may come in. It takes effect at once."""
    if (hours and any_hours) or (until and no_expiry):
        raise click.UsageError("a limit cannot be both set and taken away")
    name = clean_name(name)
    with home.people() as people:
        people.require(name)
        access = old = next(person.access for person in people.all() if person.name == name)
        if hours or any_hours:
            access = replace(access, hours=tuple(map(Hours.parse, hours)))
        if until or no_expiry:
            access = replace(access, until=until and until.date())
        if suspend is not None:
            access = replace(access, suspended=suspend)
        if access != old:
            people.set_access(name, access)
    emit({"name": name, **msgspec.to_builtins(access)}) if as_json else say(f"{name}: {access}")
