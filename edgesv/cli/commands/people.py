import click
import msgspec

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, local_time, say, table
from edgesv.store.home import Home


@click.command("people")
@home_option
@json_option
def command(home: Home, as_json: bool) -> None:
    """List who is enrolled, when they last came, and how often the log shows them refused."""
    with home.people() as people, home.log() as log:
        found = [(person, log.visits(person.name)) for person in people.all()]
    if as_json:
        for person, visits in found:
            emit(msgspec.to_builtins(person) | msgspec.to_builtins(visits))
    elif not found:
        say("Nobody is enrolled. Next: edgesv-train enroll NAME")
    else:
        rows = (
            [
                person.name,
                f"{person.speech_s:.0f} s",
                *(
                    "yes" if taught else "no"
                    for taught in (person.has_words, person.has_passphrase, person.has_recordings)
                ),
                person.access,
                local_time(visits.last_came_s) if visits.last_came_s else "never",
                f"{visits.refusals} of {visits.refusals + visits.unlocks}",
                person.consent_date,
            ]
            for person, visits in found
        )
        table(
            ["Name", "Speech", "Digits", "Passphrase", "Recordings", "Access", "Last came", "Refused", "Consent"], rows
        )
