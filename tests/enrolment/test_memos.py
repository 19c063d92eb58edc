import numpy as np
import pytest
from helpers import accepted, demo, digit, digits, need_shared, run, scene, write

from edgesv import create_home
from edgesv.enrolment import memos
from edgesv.errors import EnrolmentError
from edgesv.evaluate.porch import visit
from edgesv.evaluate.synthetic import passphrase, spoken_digits


def counting(path, values=(*range(10),) * 3):
    return write(path, scene(1, spoken_digits(values, pause_s=0.3), 1))


def test_a_guest_enrols_from_three_memos_and_gets_in(tmp_path):
    home, talk = create_home(tmp_path / "home"), write(tmp_path / "talk.wav", demo("voice-a"))
    phrase = write(tmp_path / "phrase.wav", scene(*[1, passphrase()] * 3, 1))
    words = ["edgesv-train", "enroll", "guest", talk, "--passphrase", phrase, "--counting"]
    refusal = run(*words, counting(tmp_path / "short.wav", [*range(1, 10)] * 3), home=home, ok=False).stderr
    assert "short.wav: about 27 words" in refusal
    assert home.bundle().voices == {}
    run(*words, counting(tmp_path / "counting.wav"), home=home)
    assert list(visit(home.dialogue(), passphrase(), spoken_digits, scene(10)))[-1][1].speaker == "guest"


def test_counting_out_of_order_is_refused(bundle, tmp_path):
    with pytest.raises(EnrolmentError, match="rounds disagree"):
        memos.counted_digits(bundle, counting(tmp_path / "a.wav", [*range(10), *range(1, 10), 0, *range(10)]))


def test_a_passphrase_said_twice_is_refused(bundle, tmp_path):
    with pytest.raises(EnrolmentError, match="three times"):
        memos.repeated_passphrase(bundle, write(tmp_path / "a.wav", scene(*[1, passphrase()] * 2, 1)))


def test_one_digit_is_taught_again_alone_or_a_second_way(confirm_home, tmp_path):
    def answer_opens(said):
        return accepted(confirm_home.verifier(expect=[4, 0, 2, 9]), scene(2, *said, 3)) == ["jackson"]

    def other_way(take):
        return np.concatenate([digit("jackson", 6, take)[::-1], digit("jackson", 3, take)[::-1]])

    usual = [digits("jackson", [value]) for value in (4, 0, 2, 9)]
    second = [usual[0], other_way(10), 0.1, *usual[2:]]
    for take in range(3):
        write(tmp_path / "takes" / f"0_{take}.wav", other_way(take))
    teach = ["edgesv-train", "words", "jackson", "--from-dir", tmp_path / "takes", "--digit", 0]
    voice_before = confirm_home.bundle().score(scene(1, *usual))
    assert not answer_opens(second)
    run(*teach, "--add", home=confirm_home)
    assert (answer_opens(usual), answer_opens(second)) == (True, True)
    run(*teach, home=confirm_home)
    assert (answer_opens(usual), answer_opens(second)) == (False, True)
    assert confirm_home.bundle().score(scene(1, *usual)) == voice_before


def test_prompts_are_cut_from_one_memo_and_backed_up(home, tmp_path):
    need_shared()
    assert (
        "passes as ann"
        in run("edgesv-train", "prompts", counting(tmp_path / "ann.wav", range(10)), home=home, ok=False).stderr
    )
    nine = write(tmp_path / "nine.wav", scene(1, digits("george", range(9), gap_s=0.4), 1))
    assert "about 9 words" in run("edgesv-train", "prompts", nine, home=home, ok=False).stderr
    shipped = home.prompts().say([7])
    run(
        "edgesv-train",
        "prompts",
        write(tmp_path / "a.wav", scene(1, digits("george", range(10), gap_s=0.4), 1)),
        home=home,
    )
    run("edgesv", "backup", tmp_path / "backup", home=home)
    run("edgesv", "restore", tmp_path / "backup", "--replace", home=home)
    said, seven = home.prompts().say([7]), digit("george", 7, 10)
    assert len(said) != len(shipped)
    assert np.correlate(said, seven, "full").max() > 0.9 * np.linalg.norm(said) * np.linalg.norm(seven)
