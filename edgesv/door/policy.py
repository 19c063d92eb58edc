"""Who gets in. Events and the time go in and actions come out; there is no clock, file or pin behind it."""

import math
import random
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from edgesv.decision.answer_rule import WRONG_WORDS
from edgesv.decision.decision import Decision
from edgesv.door import messages as m
from edgesv.door.door_sensor import DoorSensor
from edgesv.door.lockout import Lockout
from edgesv.door.system.clock import Now
from edgesv.store.access import Access
from edgesv.store.config import Door
from edgesv.store.log import Entry

CHALLENGE_DIGITS = 4
PROMPT_S, SPEAK_S, APPROVAL_S = 20, 9, 30
PRESENCE_S = 5 * 60


@dataclass
class Attempt:
    id: str
    claim: str | None
    stage: Literal["voice", "answer", "approval"] = "voice"
    deadline_s: float = math.inf
    challenges: list[tuple[int, ...]] = field(default_factory=list)
    grant: Entry | None = None  # while it waits for approval


class Policy:
    def __init__(
        self, settings: Door, lockout: Lockout, counts_failures: bool = True, chance: random.Random | None = None
    ) -> None:
        self._settings, self._counts_failures = settings, counts_failures
        self._chance = chance or secrets.SystemRandom()
        self.people: Mapping[str, Access] = {}
        self.lockout = lockout
        self.deaf = False
        self.sensor = DoorSensor(settings.held_open_s)
        self.attempt: Attempt | None = None
        self.unlocked_until_s: float | None = None
        self._home_until_s: dict[str, float] = {}
        self._now = Now(0, None)

    def handle(self, event: m.Event, now: Now) -> list[m.Action]:
        self._now = now
        return self._expire() + self._react(event)

    def _expire(self) -> list[m.Action]:
        now_s = self._now.monotonic_s
        actions = self.sensor.tick(now_s)
        if self.unlocked_until_s is not None and now_s >= self.unlocked_until_s:
            actions += self._lock()
        if self.attempt and now_s >= self.attempt.deadline_s:
            reason = {"voice": "nobody spoke", "answer": "no answer came", "approval": "no approval came"}[
                self.attempt.stage
            ]
            counts = self.attempt.stage == "answer" and not self.deaf
            actions += self._refuse(self._entry("refused", "the microphone is deaf" if self.deaf else reason), counts)
        return actions

    def _react(self, event: m.Event) -> list[m.Action]:
        now_s, attempt = self._now.monotonic_s, self.attempt
        match event:
            case m.TalkPressed():
                return self._start(None, "the button")
            case m.PhraseHeard(name, voice):
                return self._start(name, "a passphrase", voice)
            case m.PromptEnded() if attempt and attempt.stage != "approval":
                attempt.deadline_s = min(attempt.deadline_s, now_s + SPEAK_S)
            case m.Decided(decision):
                heard: list[m.Action] = [m.Heard(decision.speaker)] if decision.speaker else []
                return heard + (self._decided(attempt, decision) if attempt else self._overheard(decision))
            case m.Interrupted(reason) if attempt and attempt.stage != "approval":
                return self._refuse(self._entry("refused", reason), counts=False)
            case m.Approved(attempt_id) if attempt and attempt.grant and attempt_id == attempt.id:
                return self._grant(attempt.grant, approved=True)
            case m.PresenceReported(name, is_home, age_s) if name in self.people:
                self._home_until_s[name] = now_s + PRESENCE_S - age_s if is_home else -math.inf
            case m.RemoteUnlock() if self.unlocked_until_s is None:
                return self._unlock(Entry("unlock", "a remote command"))
            case m.RemoteLock():
                return self._lock()
            case m.ExitPressed():
                self.sensor.expect_opening(now_s)
                return [m.Record(Entry("exit_button"))]
            case m.DoorMoved(is_open) if is_open != self.sensor.is_open:
                return ([] if is_open else self._lock()) + self.sensor.moved(is_open, now_s)
        return []

    def _start(self, claim: str | None, started_by: str, voice: Decision | None = None) -> list[m.Action]:
        if self.attempt or self.unlocked_until_s is not None:
            return []
        if remaining_s := self.lockout.remaining_s(self._now):
            return [m.Record(Entry("locked_out", f"{math.ceil(remaining_s)} s to go", claim)), m.Cue("locked_out")]
        self.attempt = attempt = Attempt(f"{self._chance.getrandbits(64):016x}", claim)
        started: list[m.Action] = [m.Record(self._entry("attempt", f"started by {started_by}"))]
        if not self._settings.let_recordings_open_the_door:
            return started + self._challenge(attempt)
        if voice and voice.outcome == "accept":
            return started + self._decided(attempt, voice)
        attempt.deadline_s = self._now.monotonic_s + PROMPT_S
        return [*started, m.Listen(claim)]

    def _challenge(self, attempt: Attempt) -> list[m.Action]:
        """No digit comes twice, so that digits spoken in one breath stay apart."""
        while (digits := tuple(self._chance.sample(range(10), CHALLENGE_DIGITS))) in attempt.challenges:
            pass
        attempt.challenges.append(digits)
        attempt.stage, attempt.deadline_s = "answer", self._now.monotonic_s + PROMPT_S
        return [m.Listen(attempt.claim, digits)]

    def _overheard(self, decision: Decision) -> list[m.Action]:
        """Talk that no button or passphrase announced. It never counts towards a lockout."""
        if not self._settings.any_speech_starts_an_attempt:
            return []
        if decision.outcome == "accept":
            return self._start(decision.speaker, "speech", decision)
        return [m.Record(self._entry("refused", decision.reason, decision))] if decision.good_quality else []

    def _decided(self, attempt: Attempt, decision: Decision) -> list[m.Action]:
        if attempt.stage == "approval" or decision.outcome == "too_short":
            return []
        if decision.outcome == "accept":
            return self._grant(self._entry("unlock", decision.reason, decision))
        refusal = self._entry("refused", decision.reason, decision)
        if decision.reason != WRONG_WORDS or len(attempt.challenges) != 1:
            return self._refuse(refusal, counts=attempt.stage == "answer" or decision.good_quality)
        stumble = [m.Record(refusal), *self._count_failure()]
        return stumble + (self._end() if self.lockout.remaining_s(self._now) else self._challenge(attempt))

    def _grant(self, grant: Entry, approved: bool = False) -> list[m.Action]:
        assert self.attempt
        name, factor = grant.person or "", self._settings.second_factor
        objection = self.people[name].refusal(self._now.local) if name in self.people else "no longer enrolled"
        if factor == "presence" and self._now.monotonic_s >= self._home_until_s.get(name, -math.inf):
            objection = objection or "their phone is not reported home"
        if objection:
            person = name if name in self.people else None
            return self._refuse(replace(grant, event="refused", reason=objection, person=person), counts=False)
        if factor == "approval" and not approved:
            self.attempt.stage, self.attempt.grant = "approval", grant
            self.attempt.deadline_s = self._now.monotonic_s + APPROVAL_S
            return [m.Record(replace(grant, event="approval_wanted")), m.Rest()]
        cleared: list[m.Action] = [m.SaveLockout()] if self.lockout.failures and self._counts_failures else []
        self.lockout = Lockout()
        return self._unlock(grant) + cleared

    def _unlock(self, entry: Entry) -> list[m.Action]:
        self.attempt, self.unlocked_until_s = None, self._now.monotonic_s + self._settings.unlock_s
        self.sensor.expect_opening(self.unlocked_until_s)
        return [m.Unlock(entry), m.Rest()]

    def _lock(self) -> list[m.Action]:
        was_unlocked, self.unlocked_until_s = self.unlocked_until_s is not None, None
        return [m.Lock()] if was_unlocked else []

    def _count_failure(self) -> list[m.Action]:
        if not self._counts_failures:
            return []
        self.lockout = self.lockout.after_failure(self._now)
        pause_s = self.lockout.remaining_s(self._now)
        began = [m.Record(Entry("lockout", f"{self.lockout.failures} failures; paused for {pause_s:.0f} s"))]
        return [m.SaveLockout(), *(began if pause_s else [])]

    def _refuse(self, entry: Entry, counts: bool) -> list[m.Action]:
        return [m.Record(entry), *(self._count_failure() if counts else []), *self._end()]

    def _end(self) -> list[m.Action]:
        self.attempt = None
        return [m.Cue("locked_out" if self.lockout.remaining_s(self._now) else "refused"), m.Rest()]

    def _entry(self, event: str, reason: str, decision: Decision | None = None) -> Entry:
        attempt = self.attempt
        entry = Entry(event, reason, attempt.claim, attempt=attempt.id) if attempt else Entry(event, reason)
        if not decision:
            return entry
        return replace(
            entry,
            person=decision.speaker or entry.person or (decision.nearest if decision.close else None),
            outcome=decision.outcome,
            score=decision.score,
            threshold=decision.threshold,
            snr_db=decision.snr_db,
        )
