from datetime import datetime

import click
import msgspec
from msgspec.structs import replace

from edgesv.cli.options import DATE, home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.errors import ConfigError
from edgesv.store.access import Hours
from edgesv.store.home import Home
from edgesv.store.people import clean_name


@click.command("access")
@click.argument("name")
@click.option("--hours", multiple=True, help="Such as 'mon-fri 08:00-17:30'. Repeat it; it replaces the old hours.")
@click.option("--any-hours", is_flag=True, help="Take the hours away.")
@click.option("--from", "since", type=DATE, help="The first day on which they may come in.")
@click.option("--no-start", is_flag=True, help="Take the first day away.")
@click.option("--until", type=DATE, help="The last day on which they may come in.")
@click.option("--no-expiry", is_flag=True, help="Take the last day away.")
@click.option("--suspend/--resume", default=None, help="Keep them out, without erasing them.")
@click.option("--more-time/--usual-time", default=None, help="Wait twice as long for their answer.")
@click.option("--digits-to-phone/--no-digits-to-phone", default=None, help="Send their digits over MQTT too.")
@click.option("--passphrase-only/--ask-digits", default=None, help="Their passphrase and the second factor suffice.")
@home_option
@json_option
def command(
    name: str,
    hours: tuple[str, ...],
    any_hours: bool,
    since: datetime | None,
    no_start: bool,
    until: datetime | None,
    no_expiry: bool,
    suspend: bool | None,
    home: Home,
    as_json: bool,
    **wanted_aids: bool | None,
) -> None:
    """Show or set when a person may come in, and the help that they get. It takes effect at once."""
    if (hours and any_hours) or (until and no_expiry) or (since and no_start):
        raise click.UsageError("a limit cannot be both set and taken away")
    if wanted_aids["digits_to_phone"] and not home.config().mqtt:
        raise ConfigError(f"{home.config_file}: --digits-to-phone needs an `mqtt` section")
    if wanted_aids["passphrase_only"] and home.config().door.second_factor == "none":
        raise ConfigError(
            f"{home.config_file}: --passphrase-only needs `door.second_factor`, or a recording would open"
        )
    name = clean_name(name)
    with home.people() as people:
        person = people.one(name)
        access = person.access
        aids = replace(person.aids, **{aid: wanted for aid, wanted in wanted_aids.items() if wanted is not None})
        if hours or any_hours:
            access = replace(access, hours=tuple(map(Hours.parse, hours)))
        if since or no_start:
            access = replace(access, since=since and since.date())
        if until or no_expiry:
            access = replace(access, until=until and until.date())
        if suspend is not None:
            access = replace(access, suspended=suspend)
        if access.since and access.until and access.since > access.until:
            raise ConfigError(f"the first day, {access.since}, is after the last, {access.until}")
        if access != person.access:
            people.set_access(name, access)
        if aids != person.aids:
            people.set_aids(name, aids)
    if as_json:
        emit({"name": name, **msgspec.to_builtins(access), **msgspec.to_builtins(aids)})
    else:
        say(f"{name}: {'; '.join(filter(None, map(str, (access, aids))))}")
