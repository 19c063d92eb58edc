import io
from contextlib import nullcontext

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import RATE, accepted, demo, digits, hiss, scene
from rich.console import Console

from edgesv.audio.echo import echo_end_sample
from edgesv.cli.commands import prompts
from edgesv.cli.enrolling import Terms, from_microphone
from edgesv.cli.guide import Guide
from edgesv.cli.lessons import teach_digits
from edgesv.enrolment.counting import mislabelled
from edgesv.enrolment.speech import spoken_s
from edgesv.errors import EnrolmentError
from edgesv.evaluate.synthetic import passphrase, spoken_digits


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


def reader(asked, slip=lambda count, digits: digits):
    """jackson says the digits on the screen."""

    def answer(line):
        if not line.startswith("Say"):
            return None
        asked.append(wanted := [int(word) for word in line.split()[1:]])
        return digits("jackson", slip(len(asked), wanted), take=len(asked), gap_s=0.35)

    return answer


def test_digits_are_said_in_strings_and_a_slip_is_asked_for_again(taught_home):
    def slip(count, wanted):
        return {2: wanted[:-1], 4: [(wanted[0] + 1) % 10, *wanted[1:]]}.get(count, wanted)

    guide, screen = guide_for(bundle := taught_home.bundle(), reader(asked := [], slip))
    takes = guide.digits([], lambda _: None)
    assert sorted(digit for digit, _ in takes) == sorted([*range(10)] * 3)
    assert asked[1] == asked[2]
    assert "sounded like 4 words" in screen.getvalue()
    assert asked[3][0] in asked[7]
    assert mislabelled(bundle, takes) == []


def test_a_lesson_that_was_cut_short_goes_on_where_it_stopped(confirm_home):
    def interrupt(count, wanted):
        if count == 5:
            raise KeyboardInterrupt
        return wanted

    bundle = confirm_home.bundle()
    with confirm_home.people() as people:
        with pytest.raises(KeyboardInterrupt):
            teach_digits(guide_for(bundle, reader([], interrupt))[0], bundle, people, "jackson", False)
        assert len(confirm_home.bundle().voices["jackson"].words) == 30
        teach_digits(guide_for(bundle, reader(asked := []))[0], bundle, people, "jackson", False)
        assert [model.kind for model in people.models_of("jackson")] == ["voice", "passphrase", "words"]
    assert sorted(asked[0] + asked[1]) == list(range(10))
    assert accepted(confirm_home.verifier(expect=[4, 7, 2, 9]), scene(2, digits("jackson", [4, 7, 2, 9]), 2)) == [
        "jackson"
    ]


def test_it_ends_with_a_real_attempt(talking_home):
    def answer(line):
        if line.startswith("Say"):
            return np.pad(spoken_digits([int(word) for word in line.split()[1:]]), (round(1.5 * RATE), 0))
        return passphrase() if "passphrase" in line else None

    guide, _ = guide_for(talking_home.bundle(), answer)
    assert guide.attempt(talking_home.dialogue(), (played := []).append) == "ann"
    assert len(played) == 2


def test_enrolling_again_goes_on_after_the_talk_and_keeps_no_recording_unasked(home, monkeypatch):
    def answer(line):
        if "passphrase" in line:
            return passphrase()
        wanted = [int(word) for word in line.split()[1:] if word.isdigit()]
        return np.pad(spoken_digits(wanted, pause_s=0.4), (round(1.5 * RATE), 0)) if wanted else None

    guide, screen = guide_for(home.bundle(), answer)
    monkeypatch.setattr("edgesv.cli.guide.guided", lambda *_: nullcontext(guide))
    monkeypatch.setattr("edgesv.cli.lessons.Loudspeaker.play", lambda *_: None)
    from_microphone(home, "ann", terms := Terms("refuse", None, False, False), None, voice_only=False)
    assert "It would open for ann" in screen.getvalue()
    with home.people() as people:
        assert [(one.kind, one.recording) for one in people.models_of("ann")][1:] == [
            ("passphrase", None),
            ("words", None),
        ]
    with pytest.raises(EnrolmentError, match="already enrolled"):
        from_microphone(home, "ann", terms, None, voice_only=False)


def test_prompts_are_recorded_at_the_microphone(home, monkeypatch):
    def answer(line):
        wanted = [int(word) for word in line.split()[1:] if word.isdigit()]
        return spoken_digits(wanted, "voice-b", pause_s=0.4) if wanted else None

    home.remove("bob")
    monkeypatch.setattr("edgesv.cli.guide.guided", lambda _, bundle: nullcontext(guide_for(bundle, answer)[0]))
    assert CliRunner().invoke(prompts.command, ["--home", home.path], catch_exceptions=False).exit_code == 0
    bundle, said = home.bundle(), home.prompts().say((4, 7, 2, 9))
    assert echo_end_sample(scene(1, said, 1), spoken_digits([7], "voice-b", pause_s=0.1)) is not None
    assert bundle.barred_by(home.prompts()) == []
