"""What the door policy is told, and what it asks for."""

from dataclasses import dataclass

from edgesv.decision.decision import Decision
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
class PhraseHeard:
    name: str
    voice: Decision | None = None  # on the phrase alone, where a voice is enough


@dataclass(frozen=True)
class PromptEnded:
    pass


@dataclass(frozen=True)
class Decided:
    decision: Decision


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
    | PhraseHeard
    | PromptEnded
    | Decided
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
    """Log the entry and, only if that worked, pulse the relay."""

    entry: Entry


@dataclass(frozen=True)
class Lock:
    pass


@dataclass(frozen=True)
class Cue:
    name: CueName


@dataclass(frozen=True)
class Listen:
    """For a voice, or, after speaking `digits`, for an answer."""

    claim: str | None
    digits: tuple[int, ...] | None = None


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


Action = Record | Unlock | Lock | Cue | Listen | Rest | Heard | SaveLockout
