"""Who gets in. Events and the time go in and actions come out; there is no clock, file or pin behind it."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from edgesv.decision.decision import Decision
from edgesv.decision.evidence import Evidence
from edgesv.dialogue.aids import Aids
from edgesv.dialogue.events import Event
from edgesv.door import messages as m
from edgesv.door.door_sensor import DoorSensor
from edgesv.door.lockout import Lockout
from edgesv.door.system.clock import Now
from edgesv.store.access import Access
from edgesv.store.config import Door
from edgesv.store.log import Entry

STALLED_S = 40  # the dialogue keeps time by the samples, and a dead microphone sends none
APPROVAL_S = 30
PRESENCE_S = 5 * 60


@dataclass
class Attempt:
    id: str
    claim: str | None
    stage: Literal["voice", "answer", "approval"] = "voice"
    deadline_s: float = math.inf
    digits: tuple[int, ...] = ()  # the last asked for
    answer: Evidence | None = None
    grant: Entry | None = None  # while it waits for approval


def _explained(said: Event) -> str:
    """For the owner: what failed, and the digits asked for and heard."""
    text = f"{said.cause}: {said.reason}" if said.cause else said.reason
    asked, heard = (
        " ".join(map(str, digits)) for digits in (said.digits, said.decision.digits if said.decision else ())
    )
    return f"{text} (asked {asked}; heard {heard or 'none'})" if asked else text


class Policy:
    def __init__(
        self, settings: Door, lockout: Lockout, counts_failures: bool = True, chance: random.Random | None = None
    ) -> None:
        self._settings, self._counts_failures = settings, counts_failures
        self._chance = chance or random.SystemRandom()
        self.people: Mapping[str, Access] = {}
        self.aids: Mapping[str, Aids] = {}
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

    def abort_unlock(self) -> None:
        """The last `Unlock` was not carried out, so a door that opens now is forced."""
        self.unlocked_until_s = None
        self.sensor.unlocked_until(-math.inf)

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
            entry = self._entry("refused", "the microphone is deaf" if self.deaf else reason)
            if self.attempt.grant:
                entry = replace(entry, person=self.attempt.grant.person, cause="second_factor")
            actions += self._refuse(entry, counts)
        return actions

    def _react(self, event: m.Event) -> list[m.Action]:
        now_s, attempt = self._now.monotonic_s, self.attempt
        match event:
            case m.TalkPressed() if not attempt:
                return [m.Begin()]
            case m.Talked(said):
                speaker = said.decision and said.decision.speaker
                heard: list[m.Action] = [m.Heard(speaker)] if speaker else []
                return heard + self._talked(said)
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
                self.sensor.exit_pressed(now_s)
                return [m.Record(Entry("exit_button"))]
            case m.DoorMoved(is_open) if is_open != self.sensor.is_open:
                return ([] if is_open else self._lock()) + self.sensor.moved(is_open, now_s)
        return []

    def _talked(self, said: Event) -> list[m.Action]:
        attempt, is_fair = self.attempt, bool(said.decision and said.decision.good_quality)
        if said.kind == "started":
            return self._start(said)
        if said.kind == "overheard":  # which never counts towards a lockout
            is_noted = self._settings.any_speech_starts_an_attempt and said.cause and is_fair and not attempt
            return [m.Record(self._entry("refused", _explained(said), said.decision))] if is_noted else []
        if not attempt or attempt.stage == "approval":
            return [m.Rest()]
        if said.kind in ("challenge", "listening"):
            attempt.stage, attempt.digits = "answer" if said.digits else "voice", said.digits
            attempt.deadline_s = self._now.monotonic_s + STALLED_S
            to_phone = said.digits and attempt.claim and self.aids.get(attempt.claim, Aids()).digits_to_phone
            return [m.Prompt(said), *([m.SendDigits(str(attempt.claim), said.digits)] if to_phone else [])]
        if said.kind == "granted":
            attempt.answer = said.evidence
            return self._grant(self._entry("unlock", _explained(said), said.decision))
        entry = self._entry("unsure" if said.kind == "unsure" else "refused", _explained(said), said.decision)
        missed = [digit for digit in said.digits if said.decision and digit not in said.decision.digits]
        entry = replace(entry, cause=said.cause, missed="".join(map(str, missed)) or None)
        if said.kind == "unsure":
            return [m.Record(entry)]
        if said.kind == "stumbled":
            stumble = [m.Record(entry), *self._count_failure()]
            return stumble + (self._end() if self.lockout.remaining_s(self._now) else [])
        return self._refuse(entry, counts=(is_fair or attempt.stage == "answer") and not self.deaf)

    def _start(self, said: Event) -> list[m.Action]:
        if self.attempt or self.unlocked_until_s is not None:
            return [m.Rest()]
        if remaining_s := self.lockout.remaining_s(self._now):
            entry = Entry("locked_out", f"{math.ceil(remaining_s)} s to go", said.claim)
            return [m.Record(entry), m.Rest(), m.Cue("locked_out")]
        self.attempt = Attempt(
            f"{self._chance.getrandbits(64):016x}", said.claim, deadline_s=self._now.monotonic_s + STALLED_S
        )
        return [m.Record(self._entry("attempt", f"started by {said.reason}"))]

    def _grant(self, grant: Entry, approved: bool = False) -> list[m.Action]:
        assert self.attempt
        name, factor = grant.person or "", self._settings.second_factor
        is_excused = factor != "none" and self.aids.get(name, Aids()).passphrase_only
        if self.attempt.stage == "voice" and not (self._settings.let_recordings_open_the_door or is_excused):
            return self._refuse(replace(grant, event="refused", reason="no digits were asked"), counts=False)
        objection = self.people[name].refusal(self._now.local) if name in self.people else "no longer enrolled"
        cause = "hours" if objection else "second_factor"
        if factor == "presence" and self._now.monotonic_s >= self._home_until_s.get(name, -math.inf):
            objection = objection or "their phone is not reported home"
        if objection:
            person = name if name in self.people else None
            return self._refuse(
                replace(grant, event="refused", reason=objection, person=person, cause=cause), counts=False
            )
        if factor == "approval" and not approved:
            self.attempt.stage, self.attempt.grant = "approval", grant
            self.attempt.deadline_s = self._now.monotonic_s + APPROVAL_S
            return [m.Record(replace(grant, event="approval_wanted")), m.Rest()]
        cleared: list[m.Action] = [m.SaveLockout()] if self.lockout.failures and self._counts_failures else []
        self.lockout = Lockout()
        return self._unlock(grant) + cleared

    def _unlock(self, entry: Entry) -> list[m.Action]:
        answer = self.attempt.answer if self.attempt and entry.person else None
        self.attempt, self.unlocked_until_s = None, self._now.monotonic_s + self._settings.unlock_s
        self.sensor.unlocked_until(self.unlocked_until_s)
        return [m.Unlock(entry, answer), m.Rest()]

    def _lock(self) -> list[m.Action]:
        if self.unlocked_until_s is not None:
            self.sensor.unlocked_until(min(self.unlocked_until_s, self._now.monotonic_s))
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
            level_dbfs=decision.level_dbfs,
        )
