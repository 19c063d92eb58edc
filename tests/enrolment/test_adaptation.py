from dataclasses import replace

import numpy as np
import pytest
from helpers import run, scene

from edgesv import enroll
from edgesv.enrolment import adaptation
from edgesv.enrolment.adaptation import learnt_from
from edgesv.evaluate.synthetic import spoken_digits


def answer(bundle, voice="voice-a"):
    (heard,) = bundle.endpointer().utterances([scene(2, spoken_digits([4, 7, 2, 9], voice), 1)])
    return bundle.backend.evidence(heard)


def excess(bundle, evidence):
    return (bundle.backend.llrs(evidence) - bundle.backend.thresholds(0.0005))[0]


def teach_again_and_again(home, evidence, times):
    for _ in range(times):
        with home.people() as people:
            people.update("ann", [learnt_from(home.bundle(), "ann", evidence)], dropping=["learnt"])
    return home.bundle()


def test_a_print_follows_its_owner_but_never_lowers_the_threshold(talking_home_copy):
    before = talking_home_copy.bundle()
    after = teach_again_and_again(talking_home_copy, own := answer(before), 3)
    assert excess(after, own) > excess(before, own) + 1
    assert np.allclose(after.backend.door_offsets, before.backend.door_offsets)
    assert after.backend.thresholds(0.001)[0] > before.backend.thresholds(0.001)[0]
    assert replace(after.voices["ann"], learnt_answers=10**6).learnt_share < 0.5
    assert learnt_from(after, "ann", answer(after, "voice-b")) is None


def test_only_the_enrolment_says_what_is_sure_enough_to_learn(talking_home_copy, monkeypatch):
    before = talking_home_copy.bundle()
    after = teach_again_and_again(talking_home_copy, own := answer(before), 3)
    monkeypatch.setattr(adaptation, "SPARE_NATS", excess(before, own) + 0.1)
    assert excess(after, own) > adaptation.SPARE_NATS
    assert learnt_from(after, "ann", own) is None


@pytest.mark.parametrize(
    "forget",
    [
        lambda home: run("edgesv-train", "enroll", "ann", "--forget-learnt", home=home),
        lambda home: enroll(home, "ann", scene(1, spoken_digits([*range(10)] * 3)), "replace"),
    ],
)
def test_it_is_forgotten_on_request_or_with_the_voiceprint(talking_home_copy, forget):
    assert teach_again_and_again(talking_home_copy, answer(talking_home_copy.bundle()), 1).voices["ann"].learnt
    forget(talking_home_copy)
    assert not talking_home_copy.bundle().voices["ann"].learnt
