import numpy as np
import pytest
from helpers import RATE, demo, hiss, scene

from edgesv.audio.ring import RingBuffer
from edgesv.store.shipped import speech_net
from edgesv.vad.endpointer import LOOK_FRAMES
from edgesv.vad.segmenter import Segmenter

TALK = demo("member")[: 3 * RATE]


def steps_s(endpointer, wave):
    return np.diff([endpointer.heard_s for _ in endpointer.process(wave)]).round(2).tolist()


@pytest.mark.parametrize("history_s", [0, 10])
def test_an_idle_door_works_once_a_second(bundle, history_s):
    assert set(steps_s(bundle.endpointer(history_s), hiss(10))) == {0.96}


def test_words_are_followed_closely_and_so_is_the_pause_after_them(bundle):
    steps = steps_s(bundle.endpointer(10), scene(2, TALK, 7))
    assert [step for at, step in enumerate(steps) if step not in steps[at - 1 : at]] == [0.96, 0.16, 0.48, 0.96]


@pytest.mark.parametrize("lead_s", [2, 2.3, 2.6])
def test_long_steps_delay_neither_the_early_look_nor_the_end(bundle, lead_s):
    def heard(history_s):
        found = filter(None, bundle.endpointer(history_s).process(scene(lead_s, TALK, 2)))
        return [(len(one.bands), one.end_s) for one in found]

    brief, close = heard(0), heard(10)
    assert len(brief) < len(close) / 2
    assert {LOOK_FRAMES, LOOK_FRAMES + 1} & {frames for frames, _ in brief}
    assert brief[-1][0] == close[-1][0]
    assert brief[-1][1] == pytest.approx(close[-1][1], abs=0.16)


def test_a_blip_does_not_join_the_speech_that_comes_later_in_the_same_step():
    logits = RingBuffer(200)
    logits.append(np.repeat([-6, 2, -6, 9], [10, 12, 60, 14]))
    segmenter = Segmenter(logits)
    ((start, stop),) = segmenter.advance()
    assert start < 10 < 22 < stop < 60 < segmenter.start_frame


def test_a_network_that_carries_on_gives_what_it_would_on_the_whole():
    network, inputs = speech_net().network, np.random.default_rng(0).standard_normal((90, 96), np.float32)
    past = network.no_past()
    parts = [network(part, past) for part in np.split(inputs, [1, 9, 60])]
    assert np.allclose(np.concatenate(parts), network(inputs), atol=1e-4)


def test_a_steady_noise_is_relearnt_less_often_but_one_that_falls_at_once(bundle):
    endpointer = bundle.endpointer()
    models = [endpointer.noise for _ in endpointer.process(hiss(24 * 0.96, 0.01))]
    assert 4 <= len(set(map(id, models[-15:]))) <= 6
    quieter = [endpointer.noise.centre[0] for _ in endpointer.process(hiss(3 * 0.96, 0.001))]
    assert models[-1].centre[0] > quieter[0] > quieter[1] > quieter[2]
