"""What the verifier says of an utterance."""

from dataclasses import dataclass
from typing import Literal

from edgesv.vad.utterance import Utterance

Outcome = Literal["accept", "reject", "too_short"]
Cause = Literal["voice", "words", "noise", "timing"]
# A failure on less speech than this says little about who spoke, and does not count towards a lockout.
FAIR_SPEECH_S = 0.8


@dataclass(frozen=True)
class Decision:
    """`end_s` is how much of the stream had been heard. `speaker` is set only on an accept; `nearest` is no verdict."""

    start_s: float
    end_s: float
    outcome: Outcome
    reason: str
    speech_s: float
    snr_db: float
    speaker: str | None = None
    nearest: str | None = None
    score: float | None = None
    threshold: float | None = None
    close: bool = False  # nearer to `nearest` than almost all strangers come
    cause: Cause | None = None  # of any outcome but an accept
    digits: tuple[int, ...] = ()  # those heard in an answer
    digits_match: bool = False
    level_dbfs: float | None = None
    colour_db: tuple[float, ...] = ()  # by band: how an answer's spectrum differs from that of the taught digits

    @property
    def good_quality(self) -> bool:
        return self.outcome != "too_short" and self.speech_s >= FAIR_SPEECH_S

    @classmethod
    def on(cls, utterance: Utterance, outcome: Outcome, reason: str, cause: Cause) -> "Decision":
        return cls(
            utterance.start_s,
            utterance.end_s,
            outcome,
            reason,
            utterance.speech_s,
            round(utterance.snr_db, 1),
            cause=cause,
            level_dbfs=round(utterance.level_dbfs, 1),
        )
