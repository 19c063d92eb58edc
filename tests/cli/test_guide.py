import io

import numpy as np
import pytest
from helpers import RATE, demo, digit, hiss
from rich.console import Console

from edgesv.cli.guide import Guide
from edgesv.enrolment.speech import spoken_s
from edgesv.errors import EnrolmentError


def microphone(screen, answer):
    """Hiss, and whatever `answer` says to each new line on the screen."""
    seen, pending = 0, np.zeros(0, np.float32)
    for count in range(10**6):
        lines = screen.getvalue().splitlines()
        if len(lines) > seen and (said := answer(lines[-1])) is not None:
            pending = np.pad(said, (RATE, 0))
        seen, block, pending = len(lines), pending[:1280], pending[1280:]
        yield np.pad(block, (0, 1280 - len(block))) + hiss(0.08, seed=count)


def guide_for(bundle, answer):
    screen = io.StringIO()
    return Guide(bundle, microphone(screen, answer), Console(file=screen)), screen


def test_the_bar_fills_with_speech_not_with_time(bundle):
    talk = np.concatenate([demo("voice-a"), np.zeros(10 * RATE, np.float32), demo("voice-a")])
    guide, _ = guide_for(bundle, lambda line: None if "Thank" in line else talk)
    assert 30 <= spoken_s(guide.speech()) < 36


def test_silence_ends_it_with_a_remedy(bundle):
    with pytest.raises(EnrolmentError, match="edgesv meter"):
        guide_for(bundle, lambda line: None)[0].speech()


def test_a_wrong_take_is_asked_for_again(taught_home):
    bundle, asked = taught_home.bundle(), []

    def answer(line):
        asked.append(wanted := int(line.split()[1]))
        return digit("jackson", 6 if len(asked) == 5 else wanted, len(asked) % 10)

    guide, screen = guide_for(bundle, answer)
    assert guide.digits(bundle, "jackson").kind == "words"
    assert asked[:8] == [0, 0, 0, 1, 1, 1, 1, 2]
    assert "unlike the others" in screen.getvalue()
