import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from helpers import CORPUS, RATE, accepted, anns_words, demo, digits, hiss, need_shared, outcomes, scene
from hypothesis import given, settings
from hypothesis import strategies as st

from edgesv import create_home, enroll, read_audio
from edgesv.augment.noises import coloured_noise
from edgesv.errors import AudioError, EnrolmentError


def test_a_member_is_accepted_on_no_more_than_has_been_heard(bundle, member):
    (decision,) = bundle.verifier().decisions([member])
    assert (decision.outcome, decision.speaker) == ("accept", "ann")
    assert accepted(bundle.verifier(), member[: round(decision.end_s * RATE)]) == ["ann"]


def test_the_confirm_model_accepts_a_clear_member_while_they_still_talk(taught_home):
    (decision,) = taught_home.verifier().decisions([scene(2, digits("jackson", range(7), gap_s=0), 1)])
    assert decision.speaker == "jackson"
    assert decision.end_s < 2 + 1.9


def test_a_stranger_gets_no_name(bundle, stranger):
    assert outcomes(bundle.verifier(), stranger) == [("reject", None)]


def test_a_claim_admits_only_that_person(bundle, member):
    assert accepted(bundle.verifier(claim="ann"), member) == ["ann"]
    assert accepted(bundle.verifier(claim="bob"), member) == []
    with pytest.raises(EnrolmentError, match="not enrolled"):
        bundle.verifier(claim="eve")


@settings(max_examples=15)
@given(st.lists(st.integers(0, 14 * RATE), max_size=60))
def test_any_cutting_into_blocks_gives_the_same_decisions(bundle, member, stranger, cuts):
    stream = np.concatenate([stranger, member])
    whole = list(bundle.verifier().decisions([stream]))
    assert len(whole) == 2
    assert list(bundle.verifier().decisions(np.split(stream, sorted(cuts)))) == whole


def test_a_stream_may_open_and_end_with_speech(bundle):
    assert accepted(bundle.verifier(), anns_words()) == ["ann"]


def test_one_word_is_too_short(bundle):
    word = scene(2, demo("member")[: RATE // 2], 2)
    assert outcomes(bundle.verifier(), word) == [("too_short", None)]
    assert bundle.score([word]) is None


@pytest.mark.parametrize(
    "sound",
    [
        np.zeros(0),
        np.zeros(5 * RATE),
        hiss(5, 0.3),
        scene(2, 0.3 * np.sin(np.arange(5 * RATE) * 2 * np.pi * 100 / RATE)),
        np.concatenate([hiss(3), hiss(10, 0.2)]),
        np.full(5 * RATE, np.nan),
        np.full(5 * RATE, 1e30),
    ],
    ids=["nothing", "silence", "hiss", "hum", "noise that jumps", "nan", "huge"],
)
def test_sounds_that_are_not_speech_get_no_verdict(bundle, sound):
    assert set(outcomes(bundle.verifier(), sound)) <= {("too_short", None)}


def test_nan_spoils_only_the_utterance_it_is_in(bundle, member):
    spoilt = member.copy()
    spoilt[:: RATE // 4] = np.nan
    decisions = list(bundle.verifier().decisions([spoilt, member]))
    assert [one.speaker for one in decisions if one.speaker] == ["ann"]
    assert decisions[-1].start_s > len(spoilt) / RATE


def test_a_block_of_two_channels_is_refused(bundle):
    with pytest.raises(AudioError, match="one channel"):
        bundle.verifier().process(np.zeros((100, 2)))


def test_the_noise_model_follows_a_change_of_noise(bundle, member):
    rumble = coloured_noise(1, 8 * RATE + len(member), np.random.default_rng(0))
    loud = 0.004 * rumble / rumble.std()
    verifier = bundle.verifier()
    verifier.process(hiss(4, 1e-5))
    before = verifier.endpointer.noise.centre[0]
    verifier.process(loud[: 8 * RATE])
    assert verifier.endpointer.noise.centre[0] > before + 5
    assert accepted(verifier, loud[8 * RATE :] + member) == ["ann"]


def test_a_person_who_keeps_talking_is_not_taken_for_noise(bundle):
    found = list(bundle.endpointer().utterances([scene(2, demo("voice-a"), demo("voice-a"), level=0.01)]))
    first, last = (np.mean([one.counted.mean() for one in part]) for part in (found[:2], found[-3:]))
    assert found[-1].end_s > 60
    assert last > first - 0.1


def test_memory_stays_flat(bundle, stranger):
    verifier = bundle.verifier()
    tracemalloc.start()
    used = []
    for _ in range(40):
        verifier.process(stranger)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert min(used[-5:]) - min(used[5:10]) < 50_000


def test_the_shipped_calibration_gives_the_mixtures_a_say_beside_the_confirm_model(taught_home):
    backend = taught_home.bundle().backend
    (heard,) = taught_home.bundle().endpointer().utterances([scene(2, digits("jackson", range(5), gap_s=0), 1)])
    evidence = backend.evidence(heard)
    unlike = replace(evidence, statistics=[*(one[::-1] for one in evidence.statistics[:-1]), evidence.statistics[-1]])
    assert backend.llrs(unlike)[0] < backend.llrs(evidence)[0] - 1


def test_a_score_does_not_depend_on_who_else_is_enrolled(bundle, member, tmp_path):
    alone = create_home(tmp_path / "alone")
    enroll(alone, "ann", [scene(1, demo("voice-a"))])
    assert alone.bundle().score([member])["ann"] == pytest.approx(bundle.score([member])["ann"], abs=1e-5)


def test_the_paper_profile_tells_speakers_apart(paper_home, member):
    scores = paper_home.bundle().score([member])
    assert scores["ann"] > scores["bob"] + 1


def test_real_people_are_told_apart_and_real_sounds_open_nothing(tmp_path):
    need_shared()
    home, names = create_home(tmp_path / "home"), ["ls116", "ls1272", "ls84"]
    for name in names:
        enroll(home, name, sorted((CORPUS / "eval" / name / "enroll").iterdir()))
    real = home.bundle()
    for name in [*names, "ls652", "ls700"]:
        clips = sorted((CORPUS / "eval" / name / "same").iterdir())
        found = {who for clip in clips for who in accepted(real.verifier(), scene(2, read_audio(clip), 1))}
        assert found == {name} & set(names)
    for sound in [*(CORPUS / "ambient").iterdir(), *(CORPUS / "noise").iterdir()]:
        assert accepted(real.verifier(), read_audio(sound)) == []
