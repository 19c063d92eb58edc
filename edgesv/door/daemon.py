"""The daemon's loop: it carries events to the policy, and carries out what the policy asks."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from edgesv.decision.evidence import Evidence
from edgesv.dialogue.events import Event
from edgesv.dialogue.sounds import CueName, tune
from edgesv.door import messages as m
from edgesv.door.colouring import note_colour
from edgesv.door.conversation import Conversation
from edgesv.door.duplex import Duplex
from edgesv.door.gpio.panel import Panel
from edgesv.door.gpio.relay import Relay
from edgesv.door.journal import Journal
from edgesv.door.lockout import STATE_KEY, Lockout
from edgesv.door.policy import Policy
from edgesv.door.roster import Roster
from edgesv.door.system.clock import Now, WallClock
from edgesv.door.system.service import notify
from edgesv.door.system.status import WRITE_EVERY_S, Status, write_status
from edgesv.enrolment.adaptation import learnt_from
from edgesv.errors import AudioError, EdgesvError, StorageError
from edgesv.store.bundle import LIKE_THE_PROMPTS, Bundle
from edgesv.store.config import Config
from edgesv.store.home import Home
from edgesv.store.log import Entry

if TYPE_CHECKING:
    from edgesv.door.mqtt.bridge import Bridge

LATE_S = 2.5
CHORES_EVERY_S, PRUNE_EVERY_S = 1.0, 6 * 3600


@dataclass
class Daemon:
    """Any error that it does not expect ends it, and whoever claimed the relay then locks it."""

    home: Home
    config: Config
    bundle: Bundle
    roster: Roster
    journal: Journal
    duplex: Duplex
    conversation: Conversation
    panel: Panel
    relay: Relay | None
    bridge: "Bridge | None"
    dry_run: bool
    show: Callable[[Entry], None]
    stopping: Callable[[], bool]
    check_home: Callable[[], None] | None
    was_stopped: bool = False  # set on SIGCONT, since a pipe's samples do not show how long they have waited

    def __post_init__(self) -> None:
        self._clock = WallClock(self.config.time)
        self._local = self._clock.local()
        self.policy = Policy(self.config.door, Lockout(), counts_failures=not self.dry_run)
        if self.panel.door_is_open():
            self.policy.sensor.moved(True, self.duplex.now_s())  # nobody saw how, but it may be held open
        self._saved_lockout: bytes | None = None
        self._status: Status | None = None
        self._chores_s = self._pruned_s = self._status_s = -math.inf

    def run(self) -> None:
        self._chores()
        self._record(Entry("started"))
        if unheeded := self.bundle.unheeded_setting:
            self.journal.fault(unheeded)
        notify("READY=1")
        descriptors = [*self.panel.descriptors, *([self.bridge.descriptor] if self.bridge else [])]
        while not (self.stopping() or self.duplex.finished):
            block = self.duplex.read()
            now_s = self.duplex.now_s()
            if now_s - self._chores_s >= CHORES_EVERY_S:
                self._chores()
            if block:
                block, self.was_stopped = block._replace(after_gap=block.after_gap or self.was_stopped), False
                self._dispatch(self.conversation.hear(block), block.captured_s)
            self._dispatch(self.panel.events(), now_s)
            if self.bridge:
                self._dispatch(self.bridge.events(), now_s)
            policy = self.policy
            engaged = policy.attempt is not None or policy.unlocked_until_s is not None
            if engaged:
                self._dispatch([m.Tick()], now_s)
            self.panel.show(now_s, engaged, bool(policy.lockout.failures and policy.lockout.remaining_s(self._now())))
            if not (engaged or self.panel.is_blinking):
                self.duplex.doze(self.conversation.idle_s, descriptors)
        if self.duplex.finished:
            self._dispatch(self.conversation.finish(), self.duplex.now_s())
        if self.relay:
            self.relay.lock()
        self.journal.catch_up(at_once=True)
        self._record(Entry("stopped"))

    def _now(self) -> Now:
        return Now(self.duplex.now_s(), self._local)

    def _dispatch(self, events: Iterable[m.Event], happened_s: float) -> None:
        for event in events:
            if not isinstance(event, m.Tick):
                self._local = self._clock.local()
                # A decision that was made with people who have since changed is not acted on.
                if self._reload_people() and isinstance(event, m.Talked):
                    continue
            if actions := self.policy.handle(event, self._now()):
                for action in actions:
                    self._act(action, happened_s)
                self._report()
            decision = event.event.decision if isinstance(event, m.Talked) else None
            if decision and decision.colour_db and not self.dry_run:
                self.journal.guarded(partial(note_colour, self.journal.log, decision.colour_db))

    def _act(self, action: m.Action, happened_s: float) -> None:
        match action:
            case m.Record(entry):
                self._record(entry)
            case m.Unlock(entry, answer):
                if self._unlock(entry, happened_s) and entry.person and answer:
                    self._learn(entry.person, answer)
            case m.Lock() if self.relay:
                self.relay.lock()
            case m.Cue(name):
                self._cue(name)
            case m.Begin():
                self._dispatch(self.conversation.press_button(), happened_s)
            case m.Prompt(event):
                self._prompt(event, happened_s)
            case m.SendDigits(name, digits) if self.bridge:
                self.bridge.publish_digits(name, digits)
            case m.Rest():
                self.conversation.rest()
            case m.Heard(name) if self.bridge:
                self.bridge.publish_heard(name)
            case m.SaveLockout():
                self.journal.guarded(self._save_lockout)

    def _unlock(self, entry: Entry, happened_s: float) -> bool:
        def in_time() -> bool:
            return self.duplex.now_s() - happened_s < LATE_S and not (self.stopping() or self.was_stopped)

        logged = self.journal.commit(entry, self.conversation.clip() if entry.person else None) if in_time() else None
        if not (logged and logged.person == entry.person and in_time()):
            self.policy.abort_unlock()
            reason = "the log cannot be written" if self.journal.problem else "it came too late"
            self._record(msgspec.structs.replace(entry, event="refused", reason=f"not unlocked: {reason}"))
            self._cue("refused")
            return False
        if self.relay:
            self.relay.pulse(self.config.door.unlock_s)
        if self.bridge:
            self.bridge.publish_entry(logged)
        self.show(logged)
        self._cue("accepted")
        return True

    def _learn(self, name: str, answer: Evidence) -> None:
        if self.config.door.learn_voices and not self.dry_run and (model := learnt_from(self.bundle, name, answer)):
            try:
                self.roster.store_learnt(name, model)
            except EdgesvError:  # whose text may hold the name
                self.journal.fault("what an answer taught could not be stored")

    def _record(self, entry: Entry) -> None:
        recorded = self.journal.record(entry, self.conversation.clip() if entry.outcome else None)
        if recorded and self.bridge:
            self.bridge.publish_entry(recorded)

    def _cue(self, name: CueName) -> None:
        if name == "refused":
            self.panel.refused(self.duplex.now_s())
        try:
            self.conversation.play(tune(name))
        except AudioError as error:
            self.journal.fault(str(error))

    def _prompt(self, event: Event, happened_s: float) -> None:
        assert event.sound is not None
        if self.dry_run and event.digits:
            self.show(Entry("challenge", f"say {' '.join(map(str, event.digits))}", dry_run=True, time_s=time.time()))
        try:
            self.conversation.play(event.sound)
        except AudioError as error:
            self.journal.fault(str(error))
            if event.digits:  # a voice can be heard without the beep
                self._dispatch([m.Interrupted(str(error))], happened_s)

    def _save_lockout(self) -> None:
        saved = self.policy.lockout.saved(self._now())
        self.journal.log.set_state(STATE_KEY, saved)
        self._saved_lockout = saved

    def _reload_people(self) -> bool:
        """A home or a log that is no longer the one on the disk ends the daemon."""
        if self.check_home:
            self.check_home()
        self.journal.log.require_in_place()
        if (people := self.roster.changed()) is None:
            return False
        self.policy.people = {person.name: person.access for person in people}
        self.policy.aids = {person.name: person.aids for person in people}
        self.bundle = self.bundle.with_people_of(self.home)
        for damage in self.bundle.damage:
            self.journal.fault(damage.text, damage.name)
        for name in self.conversation.use(self.bundle, self.policy.aids):
            self.journal.fault(LIKE_THE_PROMPTS, name)
        if self.policy.attempt:
            self._dispatch([m.Interrupted("the people enrolled changed")], self.duplex.now_s())
        return True

    def _chores(self) -> None:
        """The watchdog is fed from here, so it notices a loop that has hung."""
        self._chores_s, self._local = self.duplex.now_s(), self._clock.local()
        notify("WATCHDOG=1")
        if self.relay:
            self.relay.check()
        self._reload_people()
        if not self.dry_run and (saved := self.journal.log.state(STATE_KEY)) != self._saved_lockout:
            self._saved_lockout, self.policy.lockout = saved, Lockout.restored(saved, self._now())
        if self.policy.deaf != bool(self.duplex.problem):
            self.policy.deaf = bool(self.duplex.problem)
            self._record(Entry("deaf", self.duplex.problem) if self.duplex.problem else Entry("hearing"))
            notify(f"STATUS={self.duplex.problem or 'listening'}")
        while self.bridge and self.bridge.complaints:
            self.journal.fault(self.bridge.complaints.pop())
        self.journal.catch_up()
        if self._chores_s - self._pruned_s >= PRUNE_EVERY_S and not self.dry_run:
            self._pruned_s, keep = self._chores_s, self.config.log
            unix_s = self._local.timestamp() if self._local else None
            self.journal.guarded(lambda: self.journal.log.prune(keep.keep_days, keep.keep_entries, unix_s))
        self._dispatch([m.Tick()], self._chores_s)
        self._report()

    def _report(self) -> None:
        policy, now = self.policy, self._now()
        status = Status(
            locked=policy.unlocked_until_s is None,
            door_open=policy.sensor.is_open if self.config.pins.door_sensor else None,
            microphone_problem=self.duplex.problem,
            log_problem=self.journal.problem,
            lockout=bool(policy.lockout.remaining_s(now)),
            clock_set=now.local is not None,
            mqtt_connected=self.bridge.connected if self.bridge else None,
            people=len(policy.people),
        )
        if self.dry_run or (status == self._status and now.monotonic_s - self._status_s < WRITE_EVERY_S):
            return
        self._status, self._status_s, noise_dbfs = status, now.monotonic_s, self.conversation.noise_dbfs
        status = msgspec.structs.replace(
            status, time_s=time.time(), noise_dbfs=None if noise_dbfs is None else round(noise_dbfs)
        )
        if self.bridge:
            self.bridge.publish_status(status)
        try:
            write_status(self.home, status)
        except StorageError as error:
            self.journal.fault(str(error))
