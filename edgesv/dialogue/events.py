"""What happens in a dialogue."""

from dataclasses import dataclass, field
from typing import Literal

from edgesv.decision.decision import Cause, Decision
from edgesv.decision.evidence import Evidence
from edgesv.units import Floats

Kind = Literal["overheard", "started", "listening", "challenge", "stumbled", "unsure", "granted", "refused"]


@dataclass(frozen=True)
class Event:
    """An attempt is `started`, has a `challenge` or only `listening`, and ends `granted` or `refused`.

    `stumbled` and `unsure` come before a further challenge. `overheard` is a voice outside any attempt.
    """

    kind: Kind
    reason: str = ""
    sound: Floats | None = field(default=None, compare=False, repr=False)  # to play at once
    digits: tuple[int, ...] = ()  # those asked for
    speaker: str | None = None  # of a grant
    claim: str | None = None  # whose passphrase or voice started the attempt, which proves nothing
    cause: Cause | None = None
    decision: Decision | None = None
    evidence: Evidence | None = field(default=None, compare=False, repr=False)  # of an answer that was granted
