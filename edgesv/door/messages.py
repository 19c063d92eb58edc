"""What the door policy is told, and what it asks for."""

from dataclasses import dataclass

from edgesv.decision.evidence import Evidence
from edgesv.dialogue.events import Event as DialogueEvent
from edgesv.dialogue.sounds import CueName
from edgesv.store.log import Entry


@dataclass(frozen=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True)
class TalkPressed:
    pass


@dataclass(frozen=True)
class ExitPressed:
    """Only noted: the button is wired to the lock itself."""


@dataclass(frozen=True)
class DoorMoved:
    is_open: bool


@dataclass(frozen=True)
class Talked:
    event: DialogueEvent


@dataclass(frozen=True)
class Interrupted:
    """A fault has spoilt the attempt, through no fault of the visitor."""

    reason: str


@dataclass(frozen=True)
class PresenceReported:
    name: str
    is_home: bool
    age_s: float = 0


@dataclass(frozen=True)
class Approved:
    attempt: str


@dataclass(frozen=True)
class RemoteUnlock:
    pass


@dataclass(frozen=True)
class RemoteLock:
    pass


Event = (
    Tick
    | TalkPressed
    | ExitPressed
    | DoorMoved
    | Talked
    | Interrupted
    | PresenceReported
    | Approved
    | RemoteUnlock
    | RemoteLock
)


@dataclass(frozen=True)
class Record:
    entry: Entry


@dataclass(frozen=True)
class Unlock:
    """Log the entry and, only if that worked, pulse the relay and learn from the answer."""

    entry: Entry
    answer: Evidence | None = None


@dataclass(frozen=True)
class Lock:
    pass


@dataclass(frozen=True)
class Cue:
    name: CueName


@dataclass(frozen=True)
class Begin:
    """Pass the button's press on to the dialogue."""


@dataclass(frozen=True)
class Prompt:
    """Play the event's sound."""

    event: DialogueEvent


@dataclass(frozen=True)
class SendDigits:
    """To the phone of someone who cannot hear them."""

    name: str
    digits: tuple[int, ...]


@dataclass(frozen=True)
class Rest:
    """The attempt is over."""


@dataclass(frozen=True)
class Heard:
    """A voice was recognised, which a recording can do."""

    name: str


@dataclass(frozen=True)
class SaveLockout:
    pass


Action = Record | Unlock | Lock | Cue | Begin | Prompt | SendDigits | Rest | Heard | SaveLockout
