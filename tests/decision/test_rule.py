"""The decision's safeguards, one by one, on scripted scores."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

from edgesv.decision.accumulator import TOO_ALIKE, Accumulator
from edgesv.decision.backend import Backend, Stage
from edgesv.decision.calibration import Calibration, StrangerTail
from edgesv.decision.door_offset import DoorModel, SiteOffset, door_offsets
from edgesv.decision.voice_rule import VoiceRule

# One stranger in e^t reaches an LLR of t, so at this rate the threshold for one person is 7.
TAIL, RATE = StrangerTail([1, np.exp(-1)], [0, 1]), np.exp(-7)
EASY = [DoorModel(1, [], 0, 0, 0, 0, 0)]
MEMBER, STRANGER = (1, 0), (0, 1)


class Scripted:
    """Its statistics are a look's score, 1, and who spoke. Scores of n looks pool to their sum over √n."""

    def __init__(self, field, people, others_score=-9):
        self.field, self.people, self.others_score, self.calls = field, people, others_score, 0

    def statistics(self, look):
        self.calls += 1
        return np.array([getattr(look, self.field), 1, *look.voice], float)

    def scores(self, statistics, snr_db):
        return np.array([statistics[0] / np.sqrt(statistics[1]), *[self.others_score] * (self.people - 1)])

    def likeness(self, statistics, others):
        return np.array(12 if statistics[2:] @ others[2:] else 0)

    def cues(self):
        return np.zeros((self.people, 0))

    def pair_scores(self):
        return np.zeros((self.people, self.people))


def backend_of(people=1, mixture_weight=0, others_score=-9):
    mixture = Stage([Scripted("mixture", people)], Calibration([1, 0, 0], 0, EASY, TAIL))
    confirm = Stage([Scripted("score", people, others_score)], Calibration([1, mixture_weight], 0, EASY, TAIL))
    return Backend(["ann", *map(str, range(1, people))], mixture, confirm, RATE)


def look(score, start_s=0, voice=MEMBER, mixture=0, ended=True, is_clear=True, is_murmur=False):
    seconds = 3 if ended else 1.7
    times = {"start_s": start_s, "end_s": start_s + seconds, "duration_s": seconds, "speech_s": 1, "counted_s": 1}
    return SimpleNamespace(
        score=score,
        mixture=mixture,
        voice=voice,
        ended=ended,
        is_clear=is_clear,
        is_murmur=is_murmur,
        level_dbfs=-30,
        snr_db=10,
        **times,
    )


def opens(*looks, backend=None):
    rule = VoiceRule(backend or backend_of())
    return [bool(decision and decision.speaker) for decision in map(rule.consider, looks)]


def test_the_threshold_is_where_the_rate_puts_it():
    assert opens(look(7.1)) == [True]
    assert opens(look(6.9)) == [False]


@pytest.mark.parametrize("names", [None, ["ann"]])
def test_a_household_shares_the_rate_whoever_is_claimed(names):
    assert Accumulator(backend_of(people=5)).weigh(look(0), names=names).threshold == pytest.approx(7 + np.log(5))


@pytest.mark.parametrize(
    ("score", "others_score", "names", "speaker"),
    [
        (8, 4.5, None, "ann"),
        (8, 6, None, None),
        (9.1, 6, None, "ann"),
        (10.8, 10.7, None, "ann"),
        (8, 9, ["ann"], "ann"),
        (8, 13, ["ann"], None),
    ],
    ids=["a clear lead", "a slight lead", "a lead enough", "twins", "a twin's passphrase", "another's passphrase"],
)
def test_a_voice_that_could_be_another_members_is_not_named(score, others_score, names, speaker):
    decision = Accumulator(backend_of(people=2, others_score=others_score)).weigh(look(score), names=names)
    assert (decision.speaker, decision.reason == TOO_ALIKE) == (speaker, speaker is None)


def test_an_early_look_needs_a_margin_and_a_clear_voice_and_is_taken_once():
    assert opens(look(8, ended=False), look(8)) == [True, False]
    assert opens(look(7.3, ended=False), look(9, ended=False), look(7.3)) == [False, False, True]
    assert opens(look(9, ended=False, is_clear=False)) == [False]


def test_the_mixtures_enter_the_decision_with_their_weight():
    backend = backend_of(mixture_weight=0.5)
    assert opens(look(6.5, mixture=2), backend=backend) == [True]
    assert opens(look(7.5, mixture=-2), backend=backend) == [False]


@pytest.mark.parametrize(
    ("looks", "embeddings"),
    [
        ([look(0, mixture=-4)], 1),
        ([look(20, mixture=-6)], 0),
        ([look(20, mixture=np.nan)], 0),
        ([look(20, mixture=-4, ended=False)], 0),
        ([look(0, mixture=-4), look(20, 3.1, mixture=-4)], 1),
        ([look(-1, ended=False), look(20, mixture=-1)], 1),
        ([look(-1, ended=False), look(0, mixture=1)], 2),
        ([look(1, ended=False), look(0, mixture=-4)], 2),
        ([look(20, is_clear=False, is_murmur=True)], 0),
    ],
    ids=[
        "doubtful",
        "hopeless",
        "nan",
        "doubtful and early",
        "doubtful talk that runs on",
        "like nobody so far",
        "like nobody until now",
        "like somebody so far",
        "a murmur",
    ],
)
def test_the_gate_refuses_and_spares_the_confirm_model(looks, embeddings):
    backend = backend_of()
    assert not any(opens(*looks, backend=backend))
    assert backend.confirm.scorers[0].calls == embeddings


def test_a_refusal_that_was_spared_the_last_look_has_the_early_ones_score():
    _, last = map(VoiceRule(backend_of()).consider, [look(-1, ended=False), look(20, mixture=-1)])
    assert (last.outcome, last.score, last.end_s) == ("reject", -1, 3)


@pytest.mark.parametrize("score", [np.nan, np.inf])
def test_a_score_that_is_no_number_opens_nothing(score):
    assert opens(look(score)) == [False]


def test_two_near_misses_of_one_voice_add_up_unless_far_apart():
    assert opens(look(6.5), look(6.5, 6)) == [False, True]
    assert opens(look(6.5), look(6.5, 30)) == [False, False]


def test_pooled_speech_pays_less_for_the_tries_before_it_than_speech_alone():
    accumulator = Accumulator(backend_of())
    decisions = [accumulator.weigh(look(3, at)) for at in (0, 10, 20, 30)]
    assert [one.threshold for one in decisions] == pytest.approx(7 + np.log([1, 2, 3, 4]))
    assert decisions[-1].score == pytest.approx(6)


def test_a_strangers_second_try_does_not_reach_the_members_speech_either():
    assert opens(look(6.9), look(4, 6, STRANGER), look(4, 12, STRANGER)) == [False] * 3


def test_a_small_household_gets_no_lower_bar_for_an_answer():
    thresholds = [Accumulator(backend_of(people), 5).weigh(look(0)).threshold for people in (1, 5, 10)]
    assert thresholds == pytest.approx(7 + np.log([5, 5, 10]))


def test_a_stranger_gains_nothing_by_following_a_member():
    assert opens(look(6.9), look(6.5, 6, STRANGER)) == [False, False]


def test_evidence_that_opened_the_door_is_spent():
    assert opens(look(6.9), look(9, 4), look(6.5, 8)) == [False, True, False]


def test_each_near_miss_raises_the_threshold_for_a_minute():
    accumulator = Accumulator(backend_of())
    thresholds = [accumulator.weigh(look(3, at)).threshold for at in (0, 20, 40, 200)]
    assert thresholds == pytest.approx([7, 7 + np.log(4), 7 + np.log(9), 7])


def test_a_stranger_gains_little_by_going_on():
    rng, backend = np.random.default_rng(0), replace(backend_of(), false_accept_rate=0.01)
    # Most of a score is the voice's own likeness to the member, and the rest is chance.
    scores = -norm.logsf(np.sqrt(0.7) * rng.standard_normal((3000, 1)) + np.sqrt(0.3) * rng.standard_normal((3000, 4)))
    visits = [opens(*(look(one, 16 * at) for at, one in enumerate(row)), backend=backend) for row in scores]
    assert np.any(visits, axis=1).mean() < 0.02 < (scores.max(axis=1) > -np.log(0.01)).mean()


ALONE = DoorModel(1, [2], 0, 1, least=1, pair_ceiling=0, leeway=0)
TOGETHER = DoorModel(2, [1], 10, 0, least=0, pair_ceiling=0.3, leeway=2)


@pytest.mark.parametrize(
    ("cues", "pair_score", "offsets"),
    [
        ([0], 0, [1]),
        ([2], 0, [5]),
        ([-5], 0, [1]),
        ([0, 0], 0.2, [2, 2]),
        ([0, 0], -1, [0, 0]),
        ([0, 0], 0.9, [3, 3]),
        ([0, 0, 0, 4], 0, [1, 1, 1, 7]),
    ],
    ids=["alone", "alone and unlike", "no easier alone", "alike", "no easier", "twins", "one stands out"],
)
def test_the_door_offset_follows_the_voiceprints(cues, pair_score, offsets):
    pair_scores = np.where(np.eye(len(cues)), 1, pair_score)
    assert door_offsets([ALONE, TOGETHER], np.array(cues)[:, None], pair_scores) == pytest.approx(offsets)


@pytest.mark.parametrize(("people", "offset"), [(1, 0), (2, -1)])
def test_only_a_household_can_show_that_its_door_is_easier_than_most(people, offset):
    easy = DoorModel(1, [], 0, -1, least=-1, pair_ceiling=0, leeway=0)
    assert door_offsets([easy], np.zeros((people, 0)), np.zeros((people, people))).tolist() == [offset] * people


def test_the_doors_offset_and_the_sites_raise_the_threshold():
    backend = backend_of()
    raised = Calibration(backend.calibration.weights, 0, [DoorModel(1, [], 0, 4, 0, 0, 0)], TAIL)
    backend = replace(backend, confirm=Stage(backend.confirm.scorers, raised))
    assert backend.thresholds(RATE) == pytest.approx([11])
    assert replace(backend, site_offset=SiteOffset(6)).thresholds(RATE) == pytest.approx([13])
    assert replace(backend, site_offset=SiteOffset(1)).thresholds(RATE) == pytest.approx([11])
    assert replace(backend, site_offset=SiteOffset(1, lowered=5)).thresholds(RATE) == pytest.approx([8])
