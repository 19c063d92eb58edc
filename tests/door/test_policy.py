import random
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesv import Decision
from edgesv.decision.answer_rule import WRONG_WORDS
from edgesv.door import messages as m
from edgesv.door.lockout import Lockout
from edgesv.door.policy import Policy
from edgesv.door.system.clock import Now
from edgesv.store.access import Access
from edgesv.store.config import Door

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
ANN = m.Decided(Decision(0, 2, "accept", "", 2, 20, "ann"))
STRANGER = m.Decided(Decision(0, 2, "reject", "no", 2, 20))
STUMBLE = m.Decided(Decision(0, 2, "reject", WRONG_WORDS, 2, 20))
WIND = m.Decided(Decision(0, 2, "too_short", "", 0.3, 0))
PRESS = m.TalkPressed()


class Conversation:
    """The policy on a fake clock. A number among the events is that many seconds."""

    def __init__(self, counts_failures=True, **door):
        self.policy = Policy(Door(**door), Lockout(), counts_failures, random.Random(0))
        self.policy.people = {"ann": Access()}
        self.now = Now(0, NOON)

    def send(self, *events):
        self.actions = []
        for event in events:
            if isinstance(event, int | float):
                self.now, event = Now(self.now.monotonic_s + event, self.now.local), m.Tick()
            self.actions += self.policy.handle(event, self.now)
        return self

    def of(self, kind):
        return [action for action in self.actions if isinstance(action, kind)]

    @property
    def opened(self):
        return bool(self.of(m.Unlock))

    @property
    def events(self):
        return [action.entry.event for action in self.of(m.Record)]

    @property
    def pause_s(self):
        return self.policy.lockout.remaining_s(self.now)


def test_a_member_chatting_nearby_opens_nothing():
    assert not Conversation().send(ANN).opened
    assert not Conversation(let_recordings_open_the_door=True).send(ANN).opened


@pytest.mark.parametrize("start", [PRESS, m.PhraseHeard("ann", ANN.decision), ANN])
def test_by_default_nothing_is_granted_before_the_challenge(start):
    porch = Conversation(any_speech_starts_an_attempt=True).send(start)
    assert not porch.opened
    assert len(set(porch.of(m.Listen)[0].digits)) == 4
    assert porch.send(ANN).opened


def test_a_stumble_gets_one_new_challenge_and_each_counts():
    porch = Conversation().send(PRESS, STUMBLE)
    first, second = porch.of(m.Listen)
    assert first.digits != second.digits
    assert not porch.send(STUMBLE, ANN).opened
    assert porch.policy.lockout.failures == 2


def test_a_missing_answer_counts_unless_the_door_is_at_fault():
    porch = Conversation().send(PRESS, m.PromptEnded(), 10, ANN)
    assert (porch.opened, porch.policy.lockout.failures) == (False, 1)
    porch.policy.deaf = True
    porch.send(PRESS, 30, PRESS, m.Interrupted("samples were lost"), ANN)
    assert (porch.opened, porch.policy.lockout.failures) == (False, 1)


def test_the_pause_starts_at_five_failures_and_grows_to_fifteen_minutes():
    porch = Conversation()
    pauses = [porch.send(porch.pause_s, PRESS, STRANGER).pause_s for _ in range(11)]
    assert pauses == [0, 0, 0, 0, 30, 60, 120, 240, 480, 900, 900]
    assert not porch.send(PRESS, ANN).opened
    assert porch.send(900, PRESS, ANN).opened
    assert porch.policy.lockout.failures == 0


def test_failures_are_forgotten_with_time():
    assert Conversation().send(*[PRESS, STRANGER] * 4, 3601, PRESS, STRANGER).pause_s == 0


def test_wind_passers_by_and_dry_runs_do_not_count():
    assert not Conversation(let_recordings_open_the_door=True).send(*[PRESS, WIND, 30] * 9).policy.lockout.failures
    assert not Conversation(any_speech_starts_an_attempt=True).send(*[STRANGER] * 9).policy.lockout.failures
    assert not Conversation(counts_failures=False).send(*[PRESS, STRANGER] * 9).policy.lockout.failures


@pytest.mark.parametrize(
    ("local", "left_s"), [(NOON + timedelta(seconds=10), 20), (None, 30), (NOON - timedelta(days=9), 30)]
)
def test_a_restart_never_shortens_or_stretches_a_pause(local, left_s):
    saved, later = Lockout(5, 100).saved(Now(100, NOON)), Now(3, local)
    assert Lockout.restored(saved, later).remaining_s(later) == left_s


@pytest.mark.parametrize("people", [{}, {"ann": Access(suspended=True)}, {"ann": Access(until=date(2027, 1, 3))}])
def test_a_voice_without_access_is_refused(people):
    porch = Conversation()
    porch.policy.people = people
    assert not porch.send(PRESS, ANN).opened
    assert porch.events[-1] == "refused"


def test_presence_must_be_fresh():
    porch, home = Conversation(second_factor="presence"), m.PresenceReported("ann", True)
    assert not porch.send(PRESS, ANN).opened
    assert porch.send(home, 200, PRESS, ANN).opened
    assert not porch.send(101, PRESS, ANN).opened
    assert not porch.send(home, m.PresenceReported("ann", False), PRESS, ANN).opened


def test_an_approval_must_be_for_this_attempt_after_its_voice_and_in_time():
    porch = Conversation(second_factor="approval").send(PRESS)
    old = m.Approved(porch.policy.attempt.id)
    assert not porch.send(old, ANN, 31, old, PRESS, ANN, old).opened
    new = m.Approved(porch.policy.attempt.id)
    assert porch.send(new).opened
    assert not porch.send(10, new).opened


def test_the_door_relocks_on_closing_and_reports_being_held_or_forced():
    opened, closed = m.DoorMoved(True), m.DoorMoved(False)
    porch = Conversation()
    assert porch.send(PRESS, ANN, 1, opened, closed).of(m.Lock)
    assert porch.send(1, opened, 61, 61, closed).events == ["forced_open", "held_open", "door_closed"]
    assert porch.send(m.ExitPressed(), 2, opened).events == ["exit_button", "door_opened"]
    assert not porch.opened


EVENTS = st.one_of(
    st.sampled_from([PRESS, ANN, STRANGER, STUMBLE, WIND, m.PhraseHeard("ann"), m.PromptEnded(), m.ExitPressed()]),
    st.sampled_from([m.DoorMoved(True), m.DoorMoved(False), m.Interrupted(""), m.Approved("x"), m.RemoteLock()]),
    st.sampled_from([PRESS, ANN, 0.5, 3, 25, 1000]),
)


@settings(max_examples=300)
@given(st.lists(EVENTS, min_size=10, max_size=60), st.booleans(), st.booleans())
def test_every_unlock_has_its_grant_and_every_pulse_ends(events, voice_alone, any_speech):
    porch = Conversation(let_recordings_open_the_door=voice_alone, any_speech_starts_an_attempt=any_speech)
    unlocked_s, challenged = None, False
    for event in [*events, 4]:
        paused = porch.pause_s
        for action in porch.send(event).actions:
            if isinstance(action, m.Unlock):
                assert (event, action.entry.event, action.entry.person) == (ANN, "unlock", "ann")
                assert unlocked_s is None
                assert (challenged or voice_alone) and not paused
                unlocked_s = porch.now.monotonic_s
            elif isinstance(action, m.Lock):
                unlocked_s = None
            elif isinstance(action, m.Listen | m.Rest):
                challenged = isinstance(action, m.Listen) and bool(action.digits)
        assert unlocked_s is None or porch.now.monotonic_s - unlocked_s < 4
    assert unlocked_s is None
