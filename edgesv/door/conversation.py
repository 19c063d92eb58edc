"""The door's ears and mouth: one verifier, which never listens to the door's own sounds."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from edgesv.audio.microphone import Block, level_dbfs
from edgesv.decision.accumulator import Accumulator
from edgesv.decision.decision import Decision
from edgesv.decision.verifier import DecisionRule, Verifier
from edgesv.decision.voice_rule import VoiceRule
from edgesv.dialogue.sounds import Prompts, tune
from edgesv.door import messages as m
from edgesv.door.duplex import Duplex
from edgesv.errors import ConfigError
from edgesv.store.bundle import Bundle
from edgesv.store.config import Config
from edgesv.units import RATE_HZ, Floats

ECHO_S = 0.3  # the room's tail, and a block that straddles the sound's end
CARRYING_ON_S = 0.3  # talk that runs on from one attempt does not start the next
CLIP_S = 10


def refuse_prompts_in_an_enrolled_voice(bundle: Bundle, prompts: Prompts) -> None:
    """Deafness while it plays is one guard against a prompt answering itself. This is the other."""
    if not any(voice.words for voice in bundle.voices.values()):
        return
    spoken = prompts.say(range(10))
    hiss = np.random.default_rng(0).standard_normal(len(spoken) + 2 * RATE_HZ) * 1e-3
    scene = (np.pad(spoken, RATE_HZ) + hiss).astype(np.float32)
    scores = bundle.backend.score_all(bundle.fresh_endpointer().utterances([scene]))
    # A mere likeness must not stop a door.
    thresholds = bundle.backend.thresholds(bundle.false_accept_rate / len(bundle.voices) / 1000)
    if scores and (np.array(list(scores.values())) >= thresholds).any():
        raise ConfigError("the prompts are in the voice of someone enrolled; set `sound.prompts` to another voice's")


class Conversation:
    def __init__(self, duplex: Duplex, config: Config, prompts: Prompts, bundle: Bundle) -> None:
        self._duplex, self._prompts = duplex, prompts
        self._voice_is_enough = config.door.let_recordings_open_the_door
        self._overhears = config.door.any_speech_starts_an_attempt or bool(config.mqtt and config.mqtt.publish_heard)
        self._verifier = Verifier(bundle.endpointer(), None)
        self._in_attempt = False
        self._deaf_until_s: float | None = None
        self._recent: deque[Floats] = deque(maxlen=config.log.keep_audio * 1000 * CLIP_S // bundle.profile.block_ms)
        self._quiet_block: Floats | None = None
        self._resumed_s = -math.inf
        self._bundle = bundle
        self._idle_rule: DecisionRule | None = None

    def use(self, bundle: Bundle) -> None:
        if not self._voice_is_enough:
            refuse_prompts_in_an_enrolled_voice(bundle, self._prompts)
        self._bundle = bundle
        self._idle_rule = VoiceRule(bundle.backend) if self._overhears and bundle.voices else None
        self.rest()

    def rest(self) -> None:
        self._in_attempt = False
        self._verifier.restart(self._idle_rule)

    def listen(self, order: m.Listen) -> None:
        if not self._bundle.voices:
            raise ConfigError("nobody is enrolled")
        rule: DecisionRule = VoiceRule(self._bundle.backend, order.claim)
        if order.digits:
            rule = self._bundle.answer_rule(order.digits, order.claim)
        self._in_attempt = True
        self._recent.clear()
        self._verifier.restart(rule)
        self.play(self._prompts.say(order.digits) if order.digits else tune("listening"))

    def play(self, samples: Floats) -> None:
        self._deaf_until_s = math.inf
        self._duplex.play(samples)

    def hear(self, block: Block) -> Iterator[m.Event]:
        """Each event must be acted on before the next is asked for."""
        if self._deaf_until_s is not None:
            if self._deaf_until_s == math.inf and not self._duplex.playing:
                self._deaf_until_s = self._duplex.now_s() + ECHO_S
            if block.captured_s < self._deaf_until_s:
                return
            self._deaf_until_s = None
            self._verifier.restart(self._verifier.rule)
            self._resumed_s = self._verifier.endpointer.heard_s
            yield m.PromptEnded()
        elif block.after_gap:
            self._verifier.restart(self._verifier.rule)
            yield m.Interrupted("samples were lost")
        self._recent.append(block.samples)
        yield from self._events(self._verifier.process(block.samples))
        if not self._verifier.endpointer.in_speech:
            self._quiet_block = block.samples

    def finish(self) -> Iterator[m.Event]:
        if self._deaf_until_s is None:
            yield from self._events(self._verifier.flush())

    def _events(self, decisions: list[Decision]) -> Iterator[m.Event]:
        for decision in decisions[:1]:  # acting on one may change what is being listened for
            if self._in_attempt or decision.start_s > self._resumed_s + CARRYING_ON_S:
                yield m.Decided(decision)
        if self._in_attempt or self._deaf_until_s is not None or not (spotter := self._bundle.spotter):
            return
        for utterance in self._verifier.utterances[:1]:
            if name := spotter.speaker(utterance):
                voice = Accumulator(self._bundle.backend).weigh(utterance) if self._voice_is_enough else None
                yield m.PhraseHeard(name, voice)

    @property
    def noise_dbfs(self) -> float | None:
        return level_dbfs(self._quiet_block) if self._quiet_block is not None and len(self._quiet_block) else None

    def clip(self) -> Floats | None:
        """The last seconds heard; None unless the owner asked for audio to be kept."""
        return np.concatenate(self._recent) if self._recent else None
