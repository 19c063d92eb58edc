"""Lead a person through enrolment at the door's own microphone."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from edgesv.decision.backend import STRAY_SPEECH_S
from edgesv.dialogue.dialogue import Dialogue
from edgesv.door.duplex import borrowed_microphone
from edgesv.enrolment import teaching
from edgesv.enrolment.counting import cut_at_pauses, mislabelled
from edgesv.enrolment.speech import spoken_s
from edgesv.errors import EnrolmentError
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.units import FRAMES_PER_S, RATE_HZ, Floats
from edgesv.vad.utterance import Utterance

TALK_S, TALK_BEFORE_DIGITS_S = 30, 20  # the digits count as voice too
PATIENCE_S, STRING_PAUSE_S, LONGEST_STRING_S, PASSPHRASE_WAIT_S = 30, 2.0, 20, 10
TAKES, MOST_TRIES, STRING_DIGITS = 3, 10, 5


class Guide:
    def __init__(self, bundle: Bundle, blocks: Iterator[Floats], console: Console) -> None:
        self._bundle, self._blocks, self._console = bundle, blocks, console
        self._endpointer = bundle.fresh_endpointer(LONGEST_STRING_S)

    def tell(self, text: str) -> None:
        self._console.print(text, markup=False, highlight=False, emoji=False)

    def _steps(self, least_s: float) -> Iterator[Utterance | None]:
        self._endpointer.drop_evidence()
        last_s = self._endpointer.heard_s
        for block in self._blocks:
            for utterance in list(self._endpointer.process(block)):
                if utterance and utterance.speech_s >= least_s:
                    last_s = utterance.end_s
                    yield utterance
                elif not utterance:
                    yield None
            if self._endpointer.heard_s - last_s > PATIENCE_S:
                raise EnrolmentError(f"no speech heard for {PATIENCE_S} s; check the microphone with `edgesv meter`")

    def speech(self, wanted_s: float = TALK_S) -> list[Utterance]:
        self.tell("Stand where you will at the door, and talk in any language until the bar is full.")
        self.tell("Tell of your day, describe your way home, or read anything aloud.")
        found: list[Utterance] = []
        columns = BarColumn(), TextColumn("{task.completed:.0f} of {task.total} s of speech")
        with Progress(*columns, console=self._console) as bar:
            task = bar.add_task("", total=wanted_s)
            for utterance in filter(None, self._steps(STRAY_SPEECH_S)):
                bar.update(task, completed=min(wanted_s, spoken_s([*found, utterance])))
                found += [utterance] * utterance.ended
                if spoken_s(found) >= wanted_s:
                    break
        self.tell("Thank you; you can stop.")
        while self._endpointer.in_speech or self._endpointer.heard_s < found[-1].end_s + 1:
            list(self._endpointer.process(next(self._blocks)))
            if self._endpointer.heard_s > found[-1].end_s + PATIENCE_S:
                break
        return found

    def takes(self, what: str, limits_s: tuple[float, float]) -> list[Utterance]:
        takes: list[Utterance] = []
        for _ in range(MOST_TRIES):
            self.tell(f"Say {what}  ({len(takes) + 1} of {TAKES})")
            take = next(one for one in self._steps(limits_s[0]) if one and one.ended)
            if problem := teaching.take_problem(self._bundle, take, limits_s):
                self.tell(f"Once more, please: {problem}.")
                continue
            takes.append(take)
            if len(takes) == TAKES:
                if not (odd := teaching.disagreeing(self._bundle, takes)):
                    return takes
                self.tell("One take was unlike the others. Once more, please.")
                del takes[odd[0]]
        raise EnrolmentError(f"could not get {TAKES} takes of {what} that agree; try again when it is quieter")

    def passphrase(self) -> list[Utterance]:
        self.tell("\nChoose a passphrase of three to six words that you would not say in passing.")
        return self.takes("your passphrase", teaching.PHRASE_S)

    def _heard_string(self, count: int) -> tuple[list[Utterance], int]:
        cut: tuple[list[Utterance], int] = [], 0
        start, spoke_s = None, 0.0
        for utterance in self._steps(teaching.DIGIT_S[0]):
            heard_s = self._endpointer.heard_s
            if utterance:
                start = max(0, round(utterance.start_s * FRAMES_PER_S) - 20) if start is None else start
                spoke_s = heard_s
            if start is not None and utterance and utterance.ended:
                cut = cut_at_pauses(self._endpointer.stretch(start), count)
            if (
                start is not None
                and not self._endpointer.in_speech
                and (cut[1] >= count or heard_s - spoke_s > STRING_PAUSE_S)
            ):
                break
            if start is not None and heard_s - start / FRAMES_PER_S > LONGEST_STRING_S:
                break
        return cut

    def string(self, digits: Sequence[int]) -> list[tuple[int, Utterance]]:
        for _ in range(MOST_TRIES):
            self.tell(f"Say {'  '.join(map(str, digits))}")
            words, seeming = self._heard_string(len(digits))
            problems = [teaching.take_problem(self._bundle, word, teaching.DIGIT_S) for word in words]
            if not len(words) == seeming == len(digits):
                problems.insert(0, f"that sounded like {seeming} words; leave a short pause after each")
            if not any(problems):
                return list(zip(digits, words, strict=True))
            self.tell(f"Once more, please: {next(filter(None, problems))}.")
        raise EnrolmentError("could not tell the digits apart; try again when it is quieter")

    def digits(self, have: Sequence[int], keep: Callable[[teaching.Takes], None]) -> teaching.Takes:
        """Enough takes to make three of each with those that they `have`. `keep` is given them after each string."""
        self.tell("\nNow the digits, in your own language, with a short pause after each.")
        rng, counts = np.random.default_rng(0), Counter(have)
        wanted = [digit for take in range(TAKES) for digit in rng.permutation(10).tolist() if counts[digit] <= take]
        takes: list[tuple[int, Utterance]] = []
        for start in range(0, len(wanted), STRING_DIGITS):
            if takes:
                keep(takes)
            takes += self.string(wanted[start : start + STRING_DIGITS])
        if odd := mislabelled(self._bundle, takes)[:STRING_DIGITS]:
            self.tell("Some were unlike their other takes.")
            for at, take in zip(odd, self.string([takes[at][0] for at in odd]), strict=True):
                takes[at] = take
        return takes

    def attempt(self, door: Dialogue, play: Callable[[Floats], None]) -> str | None:
        """Whom the door would let in."""
        self.tell("\nNow try the door, which stays locked: say your passphrase.")
        waited_s, has_started = 0.0, False
        for block in self._blocks:
            events, waited_s = door.process(block), waited_s + len(block) / RATE_HZ
            if not (has_started or events) and waited_s > PASSPHRASE_WAIT_S:
                self.tell("Your passphrase was not heard; `edgesv-train passphrase` teaches it again.")
                events = door.press_button()
            for event in events:
                has_started |= event.kind == "started"
                if event.sound is not None:
                    play(event.sound)
                if event.kind == "challenge":
                    self.tell(f"Say {'  '.join(map(str, event.digits))}")
                if event.kind in ("granted", "refused"):
                    self.tell(f"It would open for {event.speaker}." if event.speaker else f"Refused: {event.reason}.")
                    return event.speaker
        return None


@contextmanager
def guided(home: Home, bundle: Bundle) -> Iterator[Guide]:
    with borrowed_microphone(home) as microphone:
        yield Guide(bundle, microphone.blocks(), Console(stderr=True))
