import random
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesv import Decision, Event
from edgesv.dialogue.aids import Aids
from edgesv.door import messages as m
from edgesv.door.lockout import Lockout
from edgesv.door.policy import STALLED_S, Policy
from edgesv.door.system.clock import Now
from edgesv.store.access import Access
from edgesv.store.config import Door

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
ASKED, MATCH = (4, 7, 2, 9), Decision(0, 2, "accept", "", 2, 20, "ann")
STARTED, CHALLENGE = m.Talked(Event("started", "the button")), m.Talked(Event("challenge", digits=ASKED))
LISTENING = m.Talked(Event("listening"))
ANN = m.Talked(Event("granted", speaker="ann", decision=MATCH))
CHATTING = m.Talked(Event("overheard", decision=MATCH))
NO_MATCH = Decision(0, 2, "reject", "no", 2, 20, cause="voice")
STRANGER = m.Talked(Event("refused", "no", cause="voice", decision=NO_MATCH))
PASSER_BY = m.Talked(Event("overheard", "no", cause="voice", decision=NO_MATCH))
STUMBLE = m.Talked(Event("stumbled", cause="words", decision=NO_MATCH))
UNSURE = m.Talked(Event("unsure", cause="voice", decision=NO_MATCH))
SILENCE = m.Talked(Event("refused", cause="timing"))
PRESS = m.TalkPressed()


class Conversation:
    """The policy on a fake clock. A number among the events is that many seconds."""

    def __init__(self, counts_failures=True, **door):
        self.policy = Policy(Door(**door), Lockout(), counts_failures, random.Random(0))
        self.policy.people = {"ann": Access()}
        self.now = Now(0, NOON)
        self.opening = LISTENING if door.get("let_recordings_open_the_door") else CHALLENGE

    def send(self, *events):
        self.actions = []
        for event in events:
            if isinstance(event, int | float):
                self.now, event = Now(self.now.monotonic_s + event, self.now.local), m.Tick()
            self.actions += (actions := self.policy.handle(event, self.now))
            if m.Begin() in actions:
                self.actions += [
                    action for one in (STARTED, self.opening) for action in self.policy.handle(one, self.now)
                ]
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


def test_a_grant_outside_an_attempt_opens_nothing():
    assert not Conversation().send(CHATTING, ANN).opened
    assert not Conversation(let_recordings_open_the_door=True).send(CHATTING, ANN).opened


def test_by_default_nothing_is_granted_before_the_challenge():
    assert not Conversation().send(STARTED, ANN).opened
    assert not Conversation().send(STARTED, LISTENING, ANN).opened
    assert Conversation().send(STARTED, CHALLENGE, ANN).opened


def test_each_wrong_answer_counts_and_an_unsure_one_does_not():
    porch = Conversation().send(PRESS, UNSURE, CHALLENGE, STUMBLE, CHALLENGE, STRANGER)
    assert porch.events == ["attempt", "unsure", "refused", "refused"]
    assert porch.policy.lockout.failures == 2


def test_a_stumble_that_starts_a_lockout_gets_no_new_challenge():
    porch = Conversation().send(*[PRESS, STRANGER] * 4, PRESS).send(STUMBLE, CHALLENGE, ANN)
    assert not porch.of(m.Prompt)
    assert not porch.opened


def test_a_missing_answer_counts_unless_the_door_is_at_fault():
    porch = Conversation().send(PRESS, SILENCE, ANN)
    assert (porch.opened, porch.policy.lockout.failures) == (False, 1)
    porch.policy.deaf = True
    porch.send(PRESS, SILENCE, PRESS, STALLED_S, ANN, PRESS, m.Interrupted("samples were lost"), ANN)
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
    assert not Conversation(let_recordings_open_the_door=True).send(*[PRESS, SILENCE] * 9).policy.lockout.failures
    assert not Conversation(any_speech_starts_an_attempt=True).send(*[PASSER_BY] * 9).policy.lockout.failures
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
    st.sampled_from([PRESS, ANN, STRANGER, STUMBLE, UNSURE, SILENCE, CHATTING, STARTED, m.ExitPressed()]),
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
            elif isinstance(action, m.Prompt | m.Rest):
                challenged = isinstance(action, m.Prompt) and bool(action.event.digits)
        assert unlocked_s is None or porch.now.monotonic_s - unlocked_s < 4
    assert unlocked_s is None


@pytest.mark.parametrize(
    ("who", "factor", "is_home", "opens"),
    [
        ("ann", "presence", True, True),
        ("ann", "presence", False, False),
        ("ann", "none", True, False),
        ("bob", "presence", True, False),
    ],
)
def test_no_digits_are_needed_only_with_that_persons_aid_and_their_second_factor(who, factor, is_home, opens):
    door = Conversation(second_factor=factor)
    door.policy.aids = {who: Aids(passphrase_only=True)}
    assert door.send(m.PresenceReported("ann", is_home), STARTED, ANN).opened == opens


@pytest.mark.parametrize("claim", ["ann", "bob", None])
def test_digits_go_only_to_the_phone_of_the_person_who_asked_for_that(claim):
    door = Conversation()
    door.policy.aids = {"ann": Aids(digits_to_phone=True)}
    sent = door.send(m.Talked(Event("started", claim=claim)), CHALLENGE).of(m.SendDigits)
    assert sent == [m.SendDigits("ann", ASKED)] * (claim == "ann")
