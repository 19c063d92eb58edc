import click

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, say
from edgesv.door.diagnosis import diagnose
from edgesv.store.home import Home
from edgesv.store.people import clean_name

RECENT_ENTRIES = 60


@click.command("why")
@click.argument("name")
@home_option
@json_option
def command(name: str, home: Home, as_json: bool) -> None:
    """Say what fails in a person's recent attempts, and the command that mends it."""
    with home.people() as people, home.log() as log:
        person = people.one(clean_name(name))
        entries = list(log.entries(person=person.name, last=RECENT_ENTRIES))
    found = diagnose(person, entries)
    if as_json:
        for diagnosis in found:
            emit(diagnosis._asdict())
        return
    if attempts := {entry.attempt for entry in entries if entry.attempt}:
        unlocks = sum(entry.event == "unlock" for entry in entries)
        say(f"The door opened in {unlocks} of {person.name}'s last {len(attempts)} attempts.")
    else:
        say(f"The log has no attempt by {person.name}. If they have tried, the door misses their passphrase.")
    for diagnosis in found:
        say(f"- {diagnosis.text}" + (f" ({diagnosis.failures}×)" if diagnosis.failures else ""))
    if found or not attempts:
        say(f"Try: {found[0].command if found else 'edgesv-train passphrase NAME'}")
