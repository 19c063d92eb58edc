"""Join the dialogue to the door's microphone and loudspeaker."""

import math
from collections import deque
from collections.abc import Iterator, Mapping

from edgesv.audio.microphone import Block
from edgesv.audio.ring import RingBuffer
from edgesv.dialogue.aids import Aids
from edgesv.dialogue.dialogue import Dialogue
from edgesv.dialogue.events import Event
from edgesv.dialogue.sounds import Prompts
from edgesv.door import messages as m
from edgesv.door.duplex import Duplex
from edgesv.store.bundle import Bundle
from edgesv.store.config import Config
from edgesv.units import RATE_HZ, Floats, level_dbfs

CLIP_SAMPLES = 10 * RATE_HZ


class Conversation:
    """Each event that it yields must be acted on before the next is asked for."""

    def __init__(self, duplex: Duplex, config: Config, prompts: Prompts) -> None:
        self._duplex, self._config, self._prompts = duplex, config, prompts
        self._dialogue: Dialogue | None = None
        self._pending: deque[Event] = deque()
        self._recent, self._clip_start = RingBuffer(CLIP_SAMPLES) if config.log.keep_audio else None, 0
        self._quiet_block: Floats | None = None

    def use(self, bundle: Bundle, aids: Mapping[str, Aids]) -> list[str]:
        """Returns the people whom the prompts bar."""
        self._pending.clear()
        self._dialogue = bundle.dialogue(self._config, self._prompts, aids) if bundle.voices else None
        asks_digits = bundle.voices and not self._config.door.let_recordings_open_the_door
        return bundle.barred_by(self._prompts) if asks_digits else []

    def rest(self) -> None:
        self._pending.clear()
        if self._dialogue:
            self._dialogue.cancel()

    def play(self, samples: Floats) -> None:
        if self._dialogue:
            self._dialogue.ignore(samples)
        self._duplex.play(samples)

    def press_button(self) -> Iterator[m.Event]:
        if self._dialogue:
            yield from self._passed_on(self._dialogue.press_button())

    def hear(self, block: Block) -> Iterator[m.Event]:
        if block.after_gap:
            self.rest()
            yield m.Interrupted("samples were lost")
        if self._recent:
            self._recent.append(block.samples)
        if not (self._dialogue and self._dialogue.endpointer.in_speech):
            self._quiet_block = block.samples
        if self._dialogue:
            yield from self._passed_on(self._dialogue.process(block.samples))

    def finish(self) -> Iterator[m.Event]:
        if self._dialogue:
            yield from self._passed_on(self._dialogue.flush())

    def _passed_on(self, events: list[Event]) -> Iterator[m.Event]:
        self._pending.extend(events)
        while self._pending:
            if (event := self._pending.popleft()).kind == "challenge" and self._recent:
                self._clip_start = self._recent.end
            yield m.Talked(event)

    @property
    def idle_s(self) -> float:
        """How much more sound must come before anything can be made of it."""
        return self._dialogue.endpointer.due_samples / RATE_HZ if self._dialogue else math.inf

    @property
    def noise_dbfs(self) -> float | None:
        return level_dbfs(self._quiet_block) if self._quiet_block is not None and len(self._quiet_block) else None

    def clip(self) -> Floats | None:
        """The last seconds heard; None unless the owner asked for audio to be kept."""
        if not self._recent or self._clip_start == (end := self._recent.end):
            return None
        return self._recent.span(max(self._clip_start, end - CLIP_SAMPLES), end).copy()
