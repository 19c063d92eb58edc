"""Lead a person through enrolment at the door's own microphone."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from edgesv.decision.backend import STRAY_SPEECH_S
from edgesv.door.duplex import borrowed_microphone
from edgesv.enrolment import teaching
from edgesv.enrolment.speech import spoken_s
from edgesv.errors import EnrolmentError
from edgesv.store.bundle import Bundle
from edgesv.store.home import Home
from edgesv.store.people import Model
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

WANTED_S = 30
PATIENCE_S = 30
TAKES, MOST_TRIES = 3, 10
SENTENCES = (
    "The kettle had just boiled when somebody knocked at the kitchen door.",
    "Seven yellow buses waited in the rain outside the old railway station.",
    "I usually buy bread, cheese and a few oranges on my way home.",
    "Would you please switch off the garden lights before you go to bed?",
    "Our neighbour's dog chased a pigeon through the park on Thursday morning.",
    "Four, nine, two, seven. Five, zero, eight, three. Six, one, nine, four.",
    "It is a pleasure to walk along the shore when the weather is fine.",
    "They thought the journey would take an hour, but the bridge was closed.",
    "Put the blue jacket by the window, and bring me a glass of water.",
)


class Guide:
    def __init__(self, bundle: Bundle, blocks: Iterator[Floats], console: Console) -> None:
        self._bundle, self._blocks, self._console = bundle, blocks, console
        self._endpointer = bundle.fresh_endpointer()

    def tell(self, text: str) -> None:
        self._console.print(text, markup=False, highlight=False, emoji=False)

    def _utterances(self, least_s: float) -> Iterator[Utterance]:
        self._endpointer.drop_evidence()
        last_s = self._endpointer.heard_s
        for block in self._blocks:
            for utterance in self._endpointer.process(block):
                if utterance and utterance.speech_s >= least_s:
                    last_s = utterance.end_s
                    yield utterance
            if self._endpointer.heard_s - last_s > PATIENCE_S:
                raise EnrolmentError(f"no speech heard for {PATIENCE_S} s; check the microphone with `edgesv meter`")

    def speech(self) -> list[Utterance]:
        self.tell("Stand where you will at the door. Read these aloud, or say anything, until the bar is full:\n")
        self.tell("\n".join(f"  {sentence}" for sentence in SENTENCES) + "\n")
        found: list[Utterance] = []
        columns = BarColumn(), TextColumn("{task.completed:.0f} of {task.total} s of speech")
        with Progress(*columns, console=self._console) as bar:
            task = bar.add_task("", total=WANTED_S)
            for utterance in self._utterances(STRAY_SPEECH_S):
                bar.update(task, completed=min(WANTED_S, spoken_s([*found, utterance])))
                found += [utterance] * utterance.ended
                if spoken_s(found) >= WANTED_S:
                    break
        self.tell("Thank you; you can stop.")
        while self._endpointer.in_speech or self._endpointer.heard_s < found[-1].end_s + 1:
            list(self._endpointer.process(next(self._blocks)))
            if self._endpointer.heard_s > found[-1].end_s + PATIENCE_S:
                break
        return found

    def _takes(self, what: str, limits_s: tuple[float, float]) -> list[Utterance]:
        takes: list[Utterance] = []
        for _ in range(MOST_TRIES):
            self.tell(f"Say {what}  ({len(takes) + 1} of {TAKES})")
            take = next(one for one in self._utterances(limits_s[0]) if one.ended)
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

    def passphrase(self, bundle: Bundle, name: str) -> Model:
        self.tell("\nChoose a passphrase of three to six words that you would not say in passing.")
        return teaching.passphrase_model(bundle, name, self._takes("your passphrase", teaching.PHRASE_S))

    def digits(self, bundle: Bundle, name: str) -> Model:
        self.tell("\nNow the digits, in your own language, one at a time.")
        takes = [(digit, take) for digit in range(10) for take in self._takes(str(digit), teaching.DIGIT_S)]
        return teaching.words_model(bundle, name, takes)


@contextmanager
def guided(home: Home, bundle: Bundle) -> Iterator[Guide]:
    with borrowed_microphone(home) as microphone:
        yield Guide(bundle, microphone.blocks(), Console(stderr=True))
