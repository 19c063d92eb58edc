"""A log entry in words, as JSON and as a spreadsheet row."""

from datetime import UTC, datetime

import msgspec

from edgesv.cli.output import local_time
from edgesv.store.log import Entry

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def described(entry: Entry, with_name: bool = True) -> str:
    person = entry.person if with_name else None
    parts = [
        local_time(entry.time_s),
        f"#{entry.id}" if entry.id else None,
        entry.event + " (dry run)" * entry.dry_run,
        person if entry.outcome != "reject" or not person else f"sounded like {person}",
        entry.reason,
        None if entry.score is None else f"score {entry.score:.2f}, threshold {entry.threshold:.2f}",
        None if entry.snr_db is None else f"SNR {entry.snr_db:.0f} dB",
    ]
    return "  ".join(filter(None, parts))


def as_record(entry: Entry) -> dict[str, object]:
    return {"time": datetime.fromtimestamp(entry.time_s, UTC).isoformat(), **msgspec.structs.asdict(entry)}


def as_cells(entry: Entry) -> list[object]:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    cells = as_record(entry).values()
    return [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in cells]
