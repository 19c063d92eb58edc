"""An attempt at the door as a state machine. Its only clock is the samples."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from edgesv.audio.intake import Block, Intake
from edgesv.decision.accumulator import Accumulator
from edgesv.decision.answer_rule import FEWEST_SHARES, LONGEST_ANSWER_S, AnswerRule
from edgesv.decision.backend import Backend
from edgesv.decision.decision import Decision
from edgesv.decision.verifier import Verifier
from edgesv.decision.voice_rule import VoiceRule
from edgesv.dialogue.aids import Aids
from edgesv.dialogue.events import Event, Kind
from edgesv.dialogue.passphrase import PassphraseSpotter
from edgesv.dialogue.sounds import Prompts, tune
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.endpointer import Endpointer
from edgesv.words.vocabulary import Vocabulary

CHALLENGE_DIGITS, MOST_CHALLENGES = 4, 4
SPEAK_S, HEARD_OUT_S = 9, LONGEST_ANSWER_S
CARRYING_ON_S = 0.3  # talk that runs on from one attempt does not start the next


@dataclass(frozen=True)
class Options:
    voice_is_enough: bool = False  # no digits are asked, so a recording opens the door
    any_speech_starts: bool = False
    overhears: bool = False
    has_second_factor: bool = False
    aids: Mapping[str, Aids] = field(default_factory=dict)

    def aids_of(self, claim: str | None) -> Aids:
        return self.aids.get(claim or "", Aids())

    def asks_digits(self, claim: str | None) -> bool:
        return not (self.voice_is_enough or (self.has_second_factor and self.aids_of(claim).passphrase_only))


@dataclass
class _Attempt:
    claim: str | None
    listening_from_s: float = 0
    challenges: list[tuple[int, ...]] = field(default_factory=list)
    has_stumbled: bool = False


class Dialogue:
    """The daemon's conversation with visitors, less its lockout, hours, log and pins.

    It serves one stream on one thread. Any cutting into blocks gives the same events, but for the digits drawn.
    """

    def __init__(
        self,
        endpointer: Callable[[], Endpointer],
        backend: Backend,
        answer_backend: Backend,
        vocabulary: Vocabulary,
        prompts: Prompts,
        options: Options,
        chance: random.Random | None = None,
        sample_rate: int = RATE_HZ,
    ) -> None:
        self._answer_backend, self._sample_rate = answer_backend, sample_rate
        self._new_endpointer, self._backend, self._vocabulary = endpointer, backend, vocabulary
        self._prompts, self._options, self.chance = prompts, options, chance or random.SystemRandom()
        self.reset()

    def reset(self) -> None:
        """Start a new stream, and forget all that was heard."""
        self.endpointer, self._intake = self._new_endpointer(), Intake(self._sample_rate)
        self._verifier = Verifier(self.endpointer, None)
        self._accumulator = Accumulator(self._backend, 1 if self._options.voice_is_enough else FEWEST_SHARES)
        self._answers = Accumulator(self._answer_backend, FEWEST_SHARES)  # no other speech, which may be a recording
        self._deaf_samples, self._resumed_s = 0, -np.inf
        self.cancel()

    def cancel(self) -> None:
        """End any attempt without an event, and drop the speech so far. Call it too when samples were lost."""
        self._attempt: _Attempt | None = None
        overhears = self._options.overhears or self._options.any_speech_starts
        self._verifier.restart(VoiceRule(self._backend, accumulator=self._accumulator) if overhears else None)
        self._spotter = PassphraseSpotter(self.endpointer, self._backend, self._vocabulary)

    def ignore(self, sound: Floats) -> Floats:
        """Hear nothing while `sound` plays from now. The sounds of events are ignored unasked."""
        self._deaf_samples, self._resumed_s = len(sound), self.endpointer.heard_s
        return sound

    def press_button(self) -> list[Event]:
        """Start an attempt, unless one is under way."""
        return [] if self._attempt else self._start("the button", None)

    def process(self, block: Block) -> list[Event]:
        """Hear the next `block`: mono samples at the dialogue's rate, as an array or 16-bit PCM bytes, of any size."""
        samples, events = self._intake(block), []
        while len(samples):
            count = min(len(samples), self._deaf_samples or self.endpointer.due_samples)
            if self._deaf_samples:
                self._deaf_samples -= count
            else:
                events += self._hear(samples[:count], ends_a_step=count == self.endpointer.due_samples)
            samples = samples[count:]
        return events

    def flush(self) -> list[Event]:
        """The stream has ended: decide on what is left."""
        return [event for decision in self._verifier.flush()[:1] for event in self._decided(decision)]

    def _hear(self, samples: Floats, ends_a_step: bool) -> list[Event]:
        attempt = self._attempt
        # Any further decision of this step was made by a rule that the first has since ended.
        events = [event for decision in self._verifier.process(samples)[:1] for event in self._decided(decision)]
        if not ends_a_step or self._deaf_samples:
            return events
        if attempt:
            return events or self._expired(attempt)
        if heard := self._spotter.step(next(iter(self._verifier.utterances), self._verifier.growing)):
            name, phrase = heard
            voice = None if self._options.asks_digits(name) else self._accumulator.weigh(phrase, names=[name])
            events += self._start("a passphrase", name, voice)
        return events

    def _start(self, started_by: str, claim: str | None, voice: Decision | None = None) -> list[Event]:
        self._attempt = attempt = _Attempt(claim, self.endpointer.heard_s)
        started = Event("started", started_by, claim=claim)
        if self._options.asks_digits(claim):
            return [started, self._challenge(attempt)]
        if voice and voice.speaker:
            return [started, *self._decided(voice)]
        self._verifier.restart(VoiceRule(self._backend, claim, self._accumulator))
        return [started, Event("listening", sound=self.ignore(tune("listening")), claim=claim)]

    def _challenge(self, attempt: _Attempt) -> Event:
        """No digit comes twice, so that digits spoken in one breath stay apart."""
        while (digits := tuple(self.chance.sample(range(10), CHALLENGE_DIGITS))) in attempt.challenges:
            pass
        attempt.challenges.append(digits)
        attempt.listening_from_s, prompt = self.endpointer.heard_s, self.ignore(self._prompts.say(digits))
        patience = self._options.aids_of(attempt.claim).patience
        self._verifier.restart(
            AnswerRule(
                self.endpointer,
                self._answers,
                self._vocabulary,
                digits,
                attempt.claim,
                prompt,
                patience,
                attempt.has_stumbled,
            )
        )
        return Event("challenge", sound=prompt, digits=digits, claim=attempt.claim)

    def _expired(self, attempt: _Attempt) -> list[Event]:
        rule, waited_s = self._verifier.rule, self.endpointer.heard_s - attempt.listening_from_s
        is_speaking = rule.is_hearing if isinstance(rule, AnswerRule) else self.endpointer.in_speech
        if waited_s < self._options.aids_of(attempt.claim).patience * (HEARD_OUT_S if is_speaking else SPEAK_S):
            return []
        reason = (
            "the talk went on too long" if is_speaking else "no answer came" if attempt.challenges else "nobody spoke"
        )
        asked = attempt.challenges[-1] if attempt.challenges else ()
        return self._end(Event("refused", reason, tune("refused"), asked, claim=attempt.claim, cause="timing"))

    def _decided(self, decision: Decision) -> list[Event]:
        attempt = self._attempt
        if not attempt:
            if decision.start_s <= self._resumed_s + CARRYING_ON_S:
                return []
            overheard = [Event("overheard", decision.reason, cause=decision.cause, decision=decision)]
            starts = decision.speaker and self._options.any_speech_starts
            return overheard + (self._start("speech", decision.speaker, decision) if starts else [])
        if decision.outcome == "too_short":
            return []
        asked = attempt.challenges[-1] if attempt.challenges else ()
        event = Event("refused", decision.reason, None, asked, None, attempt.claim, decision.cause, decision)
        if decision.speaker:
            event = replace(event, evidence=self._answers.accepted if decision.digits_match else None)
            return self._end(replace(event, kind="granted", speaker=decision.speaker, sound=tune("accepted")))
        if again := self._second_chance(attempt, decision):
            attempt.has_stumbled |= again == "stumbled"
            return [replace(event, kind=again), self._challenge(attempt)]
        return self._end(replace(event, sound=tune("refused")))

    def _second_chance(self, attempt: _Attempt, decision: Decision) -> Kind | None:
        """Right digits in a voice that came near earn more. So do wrong ones, once."""
        if not 0 < len(attempt.challenges) < MOST_CHALLENGES:
            return None
        if decision.digits_match:
            return "unsure" if decision.close else None
        return "stumbled" if decision.cause != "voice" and not attempt.has_stumbled else None

    def _end(self, event: Event) -> list[Event]:
        assert event.sound is not None
        self.cancel()
        self.ignore(event.sound)
        return [event]
