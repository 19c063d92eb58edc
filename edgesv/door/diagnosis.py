"""Say from the log why a person is refused, and what mends it."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from edgesv.store.log import Entry
from edgesv.store.people import Person

QUIETEST_DBFS, LOUDEST_DBFS = -50, -10
NOISY_SNR_DB = 3


class Diagnosis(NamedTuple):
    cause: str
    failures: int
    text: str
    command: str


def _cause(entry: Entry) -> str | None:
    """A bad level or loud noise explains a voice or words that did not match."""
    if entry.cause in ("voice", "words", "noise"):
        if entry.level_dbfs is not None and not QUIETEST_DBFS <= entry.level_dbfs <= LOUDEST_DBFS:
            return "too_quiet" if entry.level_dbfs < QUIETEST_DBFS else "too_loud"
        if entry.snr_db is not None and entry.snr_db < NOISY_SNR_DB:
            return "noise"
    return entry.cause


def _words(failures: Sequence[Entry], name: str) -> tuple[str, str]:
    missed = Counter(digit for entry in failures for digit in entry.missed or "").most_common(2)
    if missed and missed[0][1] > max(1, len(failures) / 2, *(count for _, count in missed[1:])):
        digit = missed[0][0]
        return f"the digit {digit} is not recognised", f"edgesv-train words --digit {digit} {name}"
    return "the digits are not recognised", f"edgesv-train words {name}"


def diagnose(person: Person, entries: Sequence[Entry]) -> list[Diagnosis]:
    """What is missing, and then what has failed most."""
    name = "-- " * person.name.startswith("-") + shlex.quote(person.name)
    lacks = [
        (person.sittings, "voiceprint", "they have no voiceprint", f"edgesv-train enroll --replace {name}"),
        (
            person.has_words or person.aids.passphrase_only,
            "digits",
            "they have taught no digits",
            f"edgesv-train words {name}",
        ),
        (
            person.has_passphrase,
            "passphrase",
            "they have no passphrase, so need the button",
            f"edgesv-train passphrase {name}",
        ),
    ]
    opening = "--resume" if person.access.suspended else "--any-hours --no-start --no-expiry"
    remedies = {
        "words": _words([entry for entry in entries if _cause(entry) == "words"], name),
        "voice": ("their voice does not match well enough", f"edgesv-train enroll --add {name}"),
        "noise": ("noise drowns them; shelter the microphone, or bring it nearer the mouth", "edgesv meter"),
        "too_quiet": ("they reach the microphone too faintly; raise its gain", "edgesv meter"),
        "too_loud": ("they overload the microphone; lower its gain", "edgesv meter"),
        "timing": ("their answer comes too late", f"edgesv access --more-time {name}"),
        "hours": (f"they came when they may not (now: {person.access})", f"edgesv access {opening} {name}"),
        "second_factor": ("the second factor did not arrive", "edgesv doctor"),
    }
    counts = Counter(map(_cause, entries)).most_common()
    missing = [Diagnosis(cause, 0, text, command) for has, cause, text, command in lacks if not has]
    return missing + [
        Diagnosis(cause, count, *remedies[cause]) for cause, count in counts if cause and cause in remedies
    ]
