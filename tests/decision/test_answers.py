from dataclasses import replace

import numpy as np
import pytest
from helpers import CORPUS, RATE, accepted, digits, outcomes, rows, run, scene, write

from edgesv import read_audio
from edgesv.decision.answer_rule import _Head
from edgesv.decision.door_offset import SiteOffset
from edgesv.decision.voice_rule import EARLY_MARGIN
from edgesv.speaker.embedding import EmbeddingModel
from edgesv.words.digits import Spotted

ASKED = (4, 7, 2, 9)


@pytest.fixture(scope="module")
def taught(taught_home):
    return taught_home.bundle()


@pytest.mark.parametrize("gap_s", [0, 0.4, 1.2])
def test_the_right_digits_pass_in_one_breath_or_with_pauses(taught, gap_s):
    assert accepted(taught.verifier(expect=ASKED), scene(2, digits("jackson", ASKED, gap_s=gap_s), 1)) == ["jackson"]


@pytest.mark.parametrize(
    "said", [(9, 2, 7, 4), (4, 7, 2, 0), (4, 7, 2), (4, 7, 1, 2, 9), (1, 3, 4, 7, 2, 9), range(10)]
)
def test_other_digits_do_not(taught, said):
    assert accepted(taught.verifier(expect=ASKED), scene(2, digits("jackson", said), 1)) == []


def test_a_stranger_with_the_right_digits_is_refused(taught):
    assert outcomes(taught.verifier(expect=ASKED), scene(2, digits("george", ASKED), 1)) == [("reject", None)]


def heard_and_embedded(bundle, monkeypatch, last_digit):
    """The decision, and how much of the last digit had been heard at each embedding."""
    head, verifier, shares = scene(2, digits("jackson", ASKED[:3], gap_s=0.3)), bundle.verifier(expect=ASKED), []
    statistics = EmbeddingModel.statistics

    def noted(model, utterance):
        shares.append((verifier.endpointer.heard_s * RATE - len(head)) / len(last_digit))
        return statistics(model, utterance)

    with monkeypatch.context() as patch:
        patch.setattr(EmbeddingModel, "statistics", noted)
        (decision,) = verifier.decisions([head, scene(last_digit, 3)])
    return decision, shares


def test_the_voice_is_embedded_before_the_last_digit_ends_and_again_only_if_in_doubt(taught, monkeypatch):
    last_digit = digits("jackson", ASKED[3:], gap_s=0)
    early, shares = heard_and_embedded(taught, monkeypatch, last_digit)
    assert (early.speaker, np.less(shares, 1).tolist()) == ("jackson", [True])
    raised = taught.for_answers.backend.door_offsets.max() + early.score - early.threshold + 0.1
    strict = replace(taught, site=replace(taught.site, offset=SiteOffset(raised)))
    late, shares = heard_and_embedded(strict, monkeypatch, last_digit)
    assert (late.speaker, np.less(shares, 1).tolist()) == ("jackson", [True, False])
    assert late.threshold == pytest.approx(early.score + 0.1 - EARLY_MARGIN, abs=1e-3)


def test_a_sure_voice_on_three_digits_does_not_stand_in_for_the_fourth(taught, monkeypatch):
    decision, _ = heard_and_embedded(taught, monkeypatch, digits("jackson", [5], gap_s=0))
    assert (decision.outcome, decision.cause) == ("reject", "words")


def test_what_was_embedded_counts_only_for_the_very_digits_of_the_answer():
    def said(from_row):
        return [Spotted(from_row + 30 * at, from_row + 30 * at + 20, digit, 40, 2) for at, digit in enumerate(ASKED)]

    head = _Head(said(0)[:3], [])
    assert head.begins(said(2))
    assert not head.begins(said(100))


def test_a_challenge_is_used_once(taught):
    right, wrong = digits("jackson", ASKED), digits("jackson", (1, 3, 5, 8))
    assert accepted(taught.verifier(expect=ASKED), scene(2, right, 4, right, 1)) == ["jackson"]
    assert accepted(taught.verifier(expect=ASKED), scene(2, wrong, 4, right, 1)) == []


def test_a_claim_admits_only_that_persons_answer(taught):
    for who, expected in (("george", []), ("lucas", []), ("jackson", ["jackson"])):
        assert accepted(taught.verifier("jackson", ASKED), scene(2, digits(who, ASKED), 1)) == expected


def test_the_passphrase_is_spotted_but_not_other_words_or_an_unlike_voice(taught_home):
    door = taught_home.dialogue()

    def claims(speech):
        door.reset()
        return [event.claim for event in door.process(scene(2, speech, 1.5)) if event.kind == "started"]

    assert claims(digits("jackson", (8, 1, 5, 3), gap_s=0)) == ["jackson"]
    assert claims(digits("jackson", (6, 2, 0, 7), gap_s=0)) == []
    assert claims(digits("lucas", (8, 1, 5, 3), gap_s=0)) == []
    assert claims(read_audio(CORPUS / "eval/ls116/same/00.flac")) == []


def test_someone_who_taught_no_digits_cannot_answer(bundle, member):
    (decision,) = bundle.verifier(expect=ASKED).decisions([member])
    assert decision.outcome == "reject"
    assert "no usable digits" in decision.reason


def test_replay_expects_digits(taught_home, tmp_path):
    answer = write(tmp_path / "a.wav", scene(1, digits("lucas", ASKED), 1))
    for expect, speaker in (("4 7 2 9", "lucas"), ("1358", None)):
        (row,) = rows(run("edgesv", "replay", answer, "--expect", expect, "--json", home=taught_home))
        assert row["speaker"] == speaker
    assert "digits" in run("edgesv", "replay", answer, "--expect", "four", home=taught_home, ok=False).stderr
