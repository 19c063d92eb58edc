"""Takes from one recording each, as a guest makes them on a phone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgesv.audio.files import read_audio
from edgesv.enrolment.counting import cut_at_pauses, mislabelled, whole
from edgesv.enrolment.teaching import DIGIT_S, PHRASE_S, Takes, disagreeing, take_problem
from edgesv.errors import EnrolmentError
from edgesv.store.bundle import Bundle
from edgesv.vad.utterance import Utterance

ROUNDS = 3
MOST_MISLABELLED = 6  # they are left out; a word too many or too few shifts all that follow
LENGTHS_DIFFER = 1.6
PAUSING = "with a short pause after each"


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except EnrolmentError as error:
        raise EnrolmentError(f"{path}: {error}") from error


def _check(bundle: Bundle, takes: list[Utterance], limits_s: tuple[float, float]) -> None:
    for take in takes:
        if problem := take_problem(bundle, take, limits_s):
            raise EnrolmentError(f"at {take.start_s:.1f} s: {problem}")


def counted_digits(bundle: Bundle, path: Path) -> Takes:
    """From counting 0 to 9 three times. The three rounds check each other."""
    with _naming(path):
        words, seeming = cut_at_pauses(whole(bundle, read_audio(path)), 10 * ROUNDS)
        takes = [(at % 10, word) for at, word in enumerate(words)]
        # The same slip in every round would agree with itself, so the count must be nearly right too.
        odd = mislabelled(bundle, takes) if len(takes) == 10 * ROUNDS and abs(seeming - len(takes)) <= 1 else None
        good = [take for at, take in enumerate(takes) if at not in (odd or ())]
        if odd is None or len(odd) > MOST_MISLABELLED or len({digit for digit, _ in good}) < 10:
            heard = f"about {seeming} words were heard, not {10 * ROUNDS}"
            if odd and seeming == 10 * ROUNDS:
                heard = f"the rounds disagree, first on the {odd[0] % 10} at {words[odd[0]].start_s:.1f} s"
            raise EnrolmentError(f"{heard}; count from 0 to 9 three times, {PAUSING}")
        _check(bundle, [take for _, take in good], DIGIT_S)
    return good


def repeated_passphrase(bundle: Bundle, path: Path) -> list[Utterance]:
    with _naming(path):
        takes, _ = cut_at_pauses(whole(bundle, read_audio(path)), ROUNDS)
        lengths_s = [take.duration_s for take in takes]
        if len(takes) < ROUNDS or max(lengths_s) > LENGTHS_DIFFER * min(lengths_s) or disagreeing(bundle, takes):
            raise EnrolmentError(
                "this is not one passphrase three times; say it so, with a pause of a second after each"
            )
        _check(bundle, takes, PHRASE_S)
    return takes


def ten_digits(bundle: Bundle, path: Path) -> list[Utterance]:
    with _naming(path):
        words, seeming = cut_at_pauses(whole(bundle, read_audio(path)), 10)
        if not len(words) == seeming == 10:
            raise EnrolmentError(f"about {seeming} words were heard, not 10; count from 0 to 9 once, {PAUSING}")
        _check(bundle, words, DIGIT_S)
    return words
