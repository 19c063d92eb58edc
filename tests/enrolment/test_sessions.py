import numpy as np
import pytest
from helpers import CORPUS, RATE, accepted, demo, digit, hiss, need_shared, scene

from edgesv import enroll
from edgesv.enrolment import teaching
from edgesv.errors import EnrolmentError
from edgesv.evaluate.synthetic import spoken_digits
from edgesv.store.prompts import stored_prompts

SPEECH = demo("voice-a")


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (SPEECH[: 3 * RATE], "too short"),
        (np.zeros(20 * RATE), "silent"),
        (hiss(20, 0.1), "only noise"),
        (0.3 * np.clip(30 * SPEECH, -1, 1), "clipped"),
    ],
)
def test_poor_recordings_are_refused_with_the_reason(home, recording, reason):
    with pytest.raises(EnrolmentError, match=reason):
        enroll(home, "new", [recording])
    assert "new" not in home.bundle().voices


def test_short_recordings_count_together(home):
    assert enroll(home, "new", np.array_split(SPEECH, 40)).speech_s > 15


def test_nobody_is_overwritten_unasked(home, member):
    with pytest.raises(EnrolmentError, match="already enrolled"):
        enroll(home, "ann", [demo("voice-b")])
    assert accepted(home.verifier(), member) == ["ann"]
    enroll(home, "ann", [demo("voice-b")], existing="replace")
    assert accepted(home.verifier(), member) == []


def test_added_speech_joins_the_voiceprint(home, member):
    before = home.bundle().score([member])["ann"]
    enroll(home, "ann", [member, member], existing="add")
    assert home.bundle().score([member])["ann"] > before + 0.05


def test_it_warns_of_a_known_voice(home):
    assert enroll(home, "twin", [SPEECH]).warnings == ["this voice sounds like ann, who is also enrolled"]


def test_it_warns_of_a_voice_like_the_prompts(home):
    speech = [stored_prompts().say(np.random.default_rng(seed).permutation(10)) for seed in range(5)]
    assert any("prompts" in warning for warning in enroll(home, "new", [scene(1, *speech)]).warnings)


def test_another_voice_is_not_added(home):
    with pytest.raises(EnrolmentError, match="does not sound like ann"):
        enroll(home, "ann", [demo("voice-b")], existing="add")
    assert set(accepted(home.verifier(), scene(2, demo("voice-b")))) == {"bob"}


def test_a_second_voice_is_left_out_or_refused_and_named(home):
    with pytest.raises(EnrolmentError, match=r"not one person's speech: recording \d at"):
        enroll(home, "pair", [SPEECH, demo("voice-b")])
    warnings = enroll(home, "pair", [SPEECH, demo("voice-b")[: 8 * RATE]]).warnings
    assert "another voice was left out: recording 2 at" in warnings[0]
    home.remove("bob")
    assert accepted(home.verifier(), scene(2, demo("voice-b")[: 8 * RATE])) == []


def test_no_sound_enrols_as_a_person_or_joins_one(home):
    need_shared()
    for file in [*(CORPUS / "ambient").iterdir(), *(CORPUS / "noise").iterdir()]:
        with pytest.raises(EnrolmentError):
            enroll(home, "sound", [file] * 3)
    jazz = CORPUS / "ambient" / "jazz.flac"
    assert "not clear speech was left out: " + str(jazz) in enroll(home, "new", [SPEECH, jazz]).warnings[0]


def test_a_take_that_disagrees_is_found(bundle):
    phrase, other = demo("member")[: 2 * RATE], SPEECH[: 2 * RATE]
    takes = [teaching.heard_take(bundle, scene(1, wave, 1)) for wave in (phrase, other, 0.7 * phrase[300:])]
    assert teaching.disagreeing(bundle, takes) == [1]
    assert teaching.heard_take(bundle, hiss(1)) is None
    with pytest.raises(EnrolmentError, match="none of 1, 2"):
        teaching.words_model(bundle, "ann", [(0, takes[0])])


def test_digits_and_a_passphrase_in_another_voice_are_refused(bundle):
    takes = [teaching.heard_take(bundle, scene(1, spoken_digits([digit], "voice-b"), 1)) for digit in range(10)]
    with pytest.raises(EnrolmentError, match="do not sound like ann"):
        teaching.words_model(bundle, "ann", list(enumerate(takes)))
    with pytest.raises(EnrolmentError, match="do not sound like ann"):
        teaching.passphrase_model(bundle, "ann", takes)


def test_a_replaced_voice_does_not_live_on_in_the_digits(talking_home_copy):
    assert len(talking_home_copy.bundle().voices["ann"].sessions["mixture"]) == 2
    enroll(talking_home_copy, "ann", demo("voice-b"), "replace")
    voice = talking_home_copy.bundle().voices["ann"]
    assert (len(voice.sessions["mixture"]), len(voice.words)) == (1, 20)


def test_two_people_who_take_turns_are_not_one(home):
    turns = zip(*(np.array_split(demo(voice)[: 27 * RATE], 9) for voice in ("voice-a", "voice-b")), strict=True)
    with pytest.raises(EnrolmentError, match="not one person's speech"):
        enroll(home, "pair", [scene(1, wave, 1) for turn in turns for wave in turn])


def test_clean_takes_seldom_draw_the_warning(bundle):
    need_shared()
    warned = [
        teaching.disagreeing(bundle, [teaching.heard_take(bundle, digit(who.name, value, take)) for take in range(3)])
        for who in (CORPUS / "digits").iterdir()
        for value in range(10)
    ]
    assert sum(map(len, warned)) <= 1
