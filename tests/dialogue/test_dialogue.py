"""Whole visits by the bundled synthetic voices."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import RATE, ROOT, demo, hiss, scene
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesv import Dialogue, enroll
from edgesv.audio.echo import echo_end_sample
from edgesv.decision.answer_rule import LONGEST_ANSWER_S
from edgesv.decision.door_offset import SiteOffset
from edgesv.dialogue.aids import Aids
from edgesv.dialogue.dialogue import Options
from edgesv.dialogue.sounds import Prompts
from edgesv.evaluate.porch import visit
from edgesv.evaluate.synthetic import passphrase, spoken_digits
from edgesv.store.prompts import stored_prompts

NOISE = hiss(10, 0.002)
ASIDE = demo("member")[: RATE // 2]


@pytest.fixture(scope="module")
def taught(talking_home):
    return talking_home.bundle()


def door_of(bundle, prompts=None, **options):
    parts = bundle.backend, bundle.for_answers.backend, bundle.vocabulary, prompts or stored_prompts()
    return Dialogue(lambda: bundle.endpointer(2 * LONGEST_ANSWER_S), *parts, Options(**options), random.Random(0))


def events(bundle, answer, greeting=passphrase(), noise=NOISE, prompts=None, **options):  # noqa: B008
    return [event for _, event in visit(door_of(bundle, prompts), greeting, answer, noise, **options)]


def kinds(found):
    return [event.kind for event in found]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def test_a_member_gets_in_at_the_first_go_with_no_waiting(taught):
    (started_s, started), (_, challenge), (granted_s, granted) = visit(
        door_of(taught), passphrase(), spoken_digits, NOISE
    )
    assert (started.claim, granted.kind, granted.speaker) == ("ann", "granted", "ann")
    assert len(set(challenge.digits)) == 4
    assert 0.35 * 4 <= len(challenge.sound) / RATE < 2
    assert -0.1 < started_s - len(passphrase()) / RATE < 0.5
    assert granted_s - started_s - (len(challenge.sound) + len(spoken_digits(challenge.digits))) / RATE < 0.8


@pytest.mark.parametrize(
    "answer",
    [
        lambda asked: np.concatenate([ASIDE, silence(0.3), spoken_digits(asked), ASIDE]),
        lambda asked: spoken_digits([asked[0], *asked]),
        lambda asked: spoken_digits(asked, pause_s=2),
        lambda asked: np.concatenate([silence(7.5), spoken_digits(asked, pause_s=0.5)]),
    ],
    ids=["other words around it", "the first digit twice", "long pauses", "past the deadline"],
)
def test_an_untidy_answer_passes(taught, answer):
    assert kinds(events(taught, answer)) == ["started", "challenge", "granted"]


def unasked(asked):
    return next(digit for digit in range(10) if digit not in asked)


@pytest.mark.parametrize(
    "said",
    [
        lambda asked: [*asked[:2], unasked(asked), asked[3]],
        lambda asked: asked[:3],
        lambda asked: asked[::-1],
        lambda asked: [*asked[:2], unasked(asked), *asked[2:]],
        lambda asked: [unasked(asked)] * 3 + list(asked),
    ],
    ids=["one wrong", "one missing", "backwards", "one between", "after a run of others"],
)
def test_other_digits_earn_one_more_challenge_and_no_more(taught, said):
    found = events(taught, lambda asked: spoken_digits(said(asked)))
    assert kinds(found) == ["started", "challenge", "stumbled", "challenge", "refused"]
    assert found[1].digits != found[3].digits
    assert (found[2].cause, found[2].digits) == ("words", found[1].digits)
    assert list(found[2].decision.digits) == list(said(found[1].digits))


def test_a_wrong_answer_forfeits_the_benefit_of_the_doubt(taught, monkeypatch):
    decoder_for, expectations = taught.vocabulary.digit_decoder, []

    def noted(name, expected):
        expectations.append(expected)
        return decoder_for(name, expected)

    monkeypatch.setattr(taught.vocabulary, "digit_decoder", noted)
    found = events(taught, lambda asked: spoken_digits(asked[::-1]))
    assert expectations == [found[1].digits, ()]


def test_overheard_speech_is_no_evidence_for_an_answer(taught):
    strict = replace(taught, site=replace(taught.site, offset=SiteOffset(taught.backend.door_offsets.max() + 5)))
    verdicts = []
    for overhears in (False, True):
        door = door_of(strict, overhears=overhears)
        heard = door.process(scene(2, spoken_digits((1, 8, 3, 6)), 2))
        assert [(one.decision.outcome, one.decision.close) for one in heard] == [("reject", True)] * overhears
        _, challenge = door.press_button()
        verdicts.append(door.process(scene(challenge.sound, 0.5, spoken_digits(challenge.digits), 2))[0].decision)
    assert verdicts[0] == verdicts[1]


def test_an_answer_is_compared_mostly_with_the_taught_digits(taught):
    (answer,) = taught.endpointer().utterances([scene(2, spoken_digits((4, 7, 2, 9)), 1)])
    evidence = taught.backend.evidence(answer)
    assert taught.for_answers.backend.llrs(evidence).max() > taught.backend.llrs(evidence).max()


def test_a_recorded_passphrase_neither_lowers_the_bar_nor_carries_a_stranger(taught):
    by_button, by_phrase = (events(taught, spoken_digits, greeting)[-1] for greeting in (None, passphrase()))
    assert by_button.speaker == by_phrase.speaker == "ann"
    assert by_button.decision.threshold == by_phrase.decision.threshold
    assert events(taught, lambda asked: spoken_digits(asked, "voice-b"))[-1].kind == "refused"


def test_a_recording_around_a_strangers_digits_does_not_speak_for_them(taught):
    def answer(asked):
        return np.concatenate([demo("member")[: 3 * RATE], spoken_digits(asked, "voice-b")])

    assert events(taught, answer)[-1].kind == "refused"


def test_when_unsure_it_asks_again_and_adds_the_evidence(taught):
    usual = events(taught, spoken_digits)[-1].decision
    raised = taught.for_answers.backend.door_offsets.max() + usual.score - usual.threshold + 0.5
    found = events(replace(taught, site=replace(taught.site, offset=SiteOffset(raised))), spoken_digits, None)
    assert kinds(found)[:4] == ["started", "challenge", "unsure", "challenge"]
    assert found[2].cause == "voice"
    assert kinds(found).count("challenge") <= 4


def test_an_answer_is_held_to_the_bar_of_a_household_of_five(taught):
    bar = taught.for_answers.backend.thresholds(taught.false_accept_rate / 5)[0]
    (replayed,) = taught.verifier(expect=(4, 7, 2, 9)).decisions([scene(2, spoken_digits((4, 7, 2, 9)), 1)])
    assert events(taught, spoken_digits)[-1].decision.threshold == replayed.threshold == pytest.approx(bar)


@pytest.mark.parametrize("greeting", [demo("member"), demo("voice-a")[: 20 * RATE], spoken_digits(range(10))])
def test_a_members_other_talk_starts_nothing(taught, greeting):
    assert events(taught, spoken_digits, greeting) == []


def test_the_passphrase_is_heard_over_someone_elses_talk(taught):
    television = 0.25 * demo("voice-b")[: 10 * RATE] + NOISE
    assert events(taught, spoken_digits, noise=television)[0].claim == "ann"


def test_a_noise_gate_that_sends_zeros_works(taught):
    assert kinds(events(taught, lambda asked: spoken_digits(asked, pause_s=0.4), noise=0 * NOISE))[-1] == "granted"


@pytest.mark.parametrize("answer", [silence(1), np.tile(demo("voice-b")[: 10 * RATE], 2)], ids=["none", "endless"])
def test_an_attempt_with_no_answer_ends_in_time(taught, answer):
    time_s, last = list(visit(door_of(taught), None, lambda _: answer, NOISE))[-1]
    assert last.kind == "refused"
    assert last.cause == "timing"
    assert 9 < time_s < 17


class OwnVoice(Prompts):
    def say(self, digits):
        return spoken_digits(digits)


@pytest.mark.parametrize("delay_s", [0, 0.5, 2, 2.7, 6])
def test_a_prompt_never_answers_itself_even_in_the_members_voice(taught, delay_s):
    found = events(taught, lambda _: silence(1), prompts=OwnVoice([]), loudspeaker_delay_s=delay_s)
    assert "granted" not in kinds(found)


def test_a_late_prompt_does_not_spoil_the_answer(taught):
    assert kinds(events(taught, spoken_digits, loudspeaker_delay_s=1.5)) == ["started", "challenge", "granted"]


def test_the_same_digits_in_another_voice_are_not_taken_for_the_prompt():
    prompt = stored_prompts().say((4, 7, 2, 9))
    assert echo_end_sample(scene(1, spoken_digits((4, 7, 2, 9))), prompt) is None
    assert echo_end_sample(scene(1, prompt[:RATE]), prompt) == pytest.approx(RATE + len(prompt), abs=2)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 10 * RATE), max_size=40))
def test_any_cutting_into_blocks_gives_the_same_events(taught, cuts):
    stream = scene(2, passphrase(), 2.6, spoken_digits(random.Random(0).sample(range(10), 4)), 1)
    whole, door = door_of(taught).process(stream), door_of(taught)
    assert kinds(whole) == ["started", "challenge", "granted"]
    assert [event for block in np.split(stream, sorted(cuts)) for event in door.process(block)] == whole


def test_reset_forgets_the_attempt(taught):
    door = door_of(taught)
    asked = door.press_button()[-1].digits
    assert door.press_button() == []
    door.reset()
    assert door.process(scene(3, spoken_digits(asked), 1)) == []


def test_speech_starts_a_challenge_only_when_asked_to(taught, member):
    assert kinds(door_of(taught, overhears=True).process(member)) == ["overheard"]
    assert kinds(door_of(taught, any_speech_starts=True).process(member)) == ["overheard", "started", "challenge"]


def test_a_decision_from_before_a_challenge_does_not_answer_it(taught, member, monkeypatch):
    door = door_of(taught, any_speech_starts=True)
    process = door._verifier.process
    monkeypatch.setattr(door._verifier, "process", lambda samples: 2 * process(samples))
    assert kinds(door.process(member)) == ["overheard", "started", "challenge"]


def test_a_door_that_asks_no_digits_has_the_bar_of_the_verifier(taught, member):
    (replayed,) = taught.verifier().decisions([member])
    granted = door_of(taught, voice_is_enough=True, any_speech_starts=True).process(member)[-1]
    assert granted.decision.threshold == replayed.threshold


def test_taught_digits_join_the_voiceprint_until_the_voice_is_replaced(bundle, taught, talking_home_copy):
    answer = [scene(1, spoken_digits((4, 7, 2, 9)), 1)]
    assert taught.score(answer)["ann"] > bundle.score(answer)["ann"] + 1
    enroll(talking_home_copy, "ann", [scene(1, demo("voice-b"))], existing="replace")
    assert talking_home_copy.bundle().score(answer)["ann"] == pytest.approx(bundle.score(answer)["bob"], abs=0.01)


def test_the_manuals_example_runs(talking_home, capsys):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)[-1]
    exec(example, {"home": talking_home, "blocks": [scene(2, passphrase(), 1)], "play": len})
    assert "challenge" in capsys.readouterr().out


def last_event(bundle, answer, **options):
    return list(visit(door_of(bundle, **options), passphrase(), answer, NOISE))[-1][1]


@pytest.mark.parametrize(("who", "kind"), [("ann", "granted"), ("bob", "refused")])
def test_more_time_is_for_that_person_alone(taught, who, kind):
    def late(asked):
        return np.concatenate([silence(11), spoken_digits(asked, pause_s=3)])

    assert last_event(taught, late, aids={who: Aids(more_time=True)}).kind == kind


@pytest.mark.parametrize(("who", "factor", "asks"), [("ann", True, False), ("ann", False, True), ("bob", True, True)])
def test_digits_are_waived_only_for_that_person_and_with_a_second_factor(taught, who, factor, asks):
    door = door_of(taught, aids={who: Aids(passphrase_only=True)}, has_second_factor=factor)
    assert ("challenge" in [event.kind for _, event in visit(door, passphrase(), spoken_digits, NOISE)]) == asks
