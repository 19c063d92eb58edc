import codecs
import csv
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click
import msgspec

from edgesv.cli.entries import as_cells, as_record, described
from edgesv.cli.options import FILE, home_option, json_option
from edgesv.cli.output import plain, say
from edgesv.errors import StorageError
from edgesv.store.files import write_private
from edgesv.store.home import Home
from edgesv.store.log import Entry, Log
from edgesv.store.people import clean_name

SHOWN_ENTRIES = 50
FOLLOW_EVERY_S = 0.25
ROW = click.IntRange(1, 2**62)


def _unix_s(local: datetime) -> float:
    """The system's time zones do not reach the ends of the calendar."""
    return min(max(local, datetime(1900, 1, 1)), datetime(9000, 1, 1)).timestamp()


def _entries(
    log: Log, person: str | None, event: str | None, since_s: float | None, last: int | None, follow: bool
) -> Iterator[Entry]:
    last_id = None
    while True:
        for entry in log.entries(person, event, since_s, last_id, last):
            last_id = entry.id
            yield entry
        if not follow:
            return
        last = None
        sys.stdout.flush()
        time.sleep(FOLLOW_EVERY_S)


@click.command("log")
@click.option("--person", metavar="NAME", help="Only this person's entries.")
@click.option("--event", help="Only this event, such as unlock or refused.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d", "%Y-%m-%d %H:%M"]), help="Only from this local time on.")
@click.option("--last", type=ROW, help=f"Only the last few (default: {SHOWN_ENTRIES}, or all as JSON, CSV or --since).")
@click.option("--follow", "-f", is_flag=True, help="Keep showing new entries.")
@click.option("--csv", "as_csv", is_flag=True, help="For a spreadsheet.")
@click.option("--save-clip", type=(ROW, FILE), metavar="ID FILE.flac", help="Write an entry's audio, if it was kept.")
@home_option
@json_option
def command(
    person: str | None,
    event: str | None,
    since: datetime | None,
    last: int | None,
    follow: bool,
    as_csv: bool,
    save_clip: tuple[int, Path] | None,
    home: Home,
    as_json: bool,
) -> None:
    """Show the audit log, oldest first. Each refusal says why."""
    if as_csv and as_json:
        raise click.UsageError("give either --csv or --json")
    with home.log() as log:
        if save_clip:
            if not (flac := log.clip(save_clip[0])):
                raise StorageError(f"entry {save_clip[0]} has no audio; none is kept unless `log.keep_audio` is true")
            write_private(save_clip[1], flac)
            return
        last = last or (None if as_json or as_csv or since else SHOWN_ENTRIES)
        entries = _entries(log, person and clean_name(person), event, _unix_s(since) if since else None, last, follow)
        if as_json:
            sys.stdout.buffer.writelines(msgspec.json.encode(as_record(entry)) + b"\n" for entry in entries)
        elif as_csv:
            # Without the byte-order mark, Excel misreads names that are not ASCII.
            writer = csv.writer(codecs.getwriter("utf-8-sig")(sys.stdout.buffer))
            writer.writerow(as_record(Entry("")))
            writer.writerows(map(as_cells, entries))
        else:
            entry = None
            for entry in entries:
                print(plain(described(entry)))
            if not entry:
                say("No entries.")
