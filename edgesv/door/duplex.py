"""Where the daemon's sound comes from and goes to: the real devices, or a file."""

import select
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from edgesv.audio.devices import portaudio, rescan
from edgesv.audio.loudspeaker import Loudspeaker
from edgesv.audio.microphone import BACKLOG_S, Block, Microphone
from edgesv.errors import AudioError
from edgesv.store.config import Sound
from edgesv.store.files import held, is_held
from edgesv.store.home import Home
from edgesv.units import RATE_HZ, Floats

WAIT_S = 0.25
SHORTEST_DOZE_S, LONGEST_DOZE_S = 0.2, 1.1
RETRY_S, LEND_CHECK_S = 2.0, 0.5
DEAD_S, REOPEN_DEAD_S = 5.0, 60.0
# Zeros between words show a noise gate, which sends nothing else while nobody is there.
WORD_GAP_S, GATED_DEAD_S = 3.0, 24 * 3600.0


class Duplex(Protocol):
    problem: str | None  # why it is deaf
    finished: bool

    def now_s(self) -> float: ...
    def doze(self, seconds: float, descriptors: Sequence[int]) -> None:
        """Until so much sound has come since the last read, or a descriptor is ready. Each waking is costly."""

    def read(self) -> Block | None:
        """Waits for a moment at most."""

    def play(self, samples: Floats) -> None: ...
    def close(self) -> None: ...


class FileDuplex:
    """Time is the position in the file, so a day passes as fast as it can be processed. It plays nothing."""

    def __init__(self, blocks: Iterable[Floats]) -> None:
        self.problem: str | None = None
        self.finished = False
        self._blocks, self._samples = iter(blocks), 0

    def now_s(self) -> float:
        return self._samples / RATE_HZ

    def doze(self, seconds: float, descriptors: Sequence[int]) -> None:
        pass

    def read(self) -> Block | None:
        if (samples := next(self._blocks, None)) is None:
            self.finished = True
            return None
        self._samples += len(samples)
        return Block(samples, self.now_s())

    def play(self, samples: Floats) -> None:
        pass

    def close(self) -> None:
        self.finished = True


class LiveDuplex:
    """Outlives a microphone that is missing, busy, stalled, renumbered or unplugged. `lends` it to other commands."""

    def __init__(self, home: Home, settings: Sound, block_ms: int, lends: bool) -> None:
        portaudio()
        self.problem: str | None = None
        self.finished = False
        self._home, self._settings, self._block_ms, self._lends = home, settings, block_ms, lends
        self._loudspeaker = Loudspeaker(settings.loudspeaker, settings.volume_percent)
        self._microphone: Microphone | None = None
        self._retry_s = self._lend_check_s = self._opened_s = self._read_s = 0.0
        self._sound_s = time.monotonic()
        self._reopened = self._dozed = self._in_zeros = self._has_heard = False
        self._dead_s = DEAD_S

    def now_s(self) -> float:
        return time.monotonic()

    def doze(self, seconds: float, descriptors: Sequence[int]) -> None:
        due_s = self._read_s + min(seconds + self._block_ms / 1000, LONGEST_DOZE_S)
        if seconds > SHORTEST_DOZE_S and (left_s := due_s - time.monotonic()) > 0:
            select.select(descriptors, [], [], left_s)
            self._dozed = True

    def read(self) -> Block | None:
        now_s = time.monotonic()
        self._loudspeaker.release()
        if not self._microphone and now_s < self._retry_s:
            time.sleep(WAIT_S)
            return None
        try:
            return self._capture(now_s)
        except AudioError as error:
            self.close()
            self.problem, self._retry_s = str(error), time.monotonic() + RETRY_S
            return None

    def _capture(self, now_s: float) -> Block | None:
        if self._lends and now_s >= self._lend_check_s:
            self._lend_check_s = now_s + LEND_CHECK_S
            if is_held(self._home.microphone_lock):
                raise AudioError("microphone: lent to another edgesv command")
        if not self._microphone or now_s - max(self._sound_s, self._opened_s) > max(REOPEN_DEAD_S, self._dead_s):
            self.close()
            rescan()
            self._microphone = Microphone(self._settings.microphone, self._settings.channel, self._block_ms)
            self._opened_s, self._reopened = now_s, True
            self._read_s = time.monotonic()
        block, before_s = self._microphone.read(WAIT_S, gathered=self._dozed), self._read_s
        self._read_s, self._dozed = time.monotonic(), False
        if self._read_s - before_s > BACKLOG_S:
            # The process was held up or stopped. What a sound server kept meanwhile would arrive looking fresh.
            self.close()
            return None
        if not block:
            return None
        if block.samples[::16].any():
            if self._in_zeros and self._has_heard and now_s - self._sound_s < WORD_GAP_S:
                self._dead_s = GATED_DEAD_S
            self._sound_s, self.problem, self._in_zeros, self._has_heard = now_s, None, False, True
        else:
            self._in_zeros = True
            if now_s - self._sound_s > self._dead_s:
                self.problem = "microphone: sends only zeros; it is muted or dead"
        if self._reopened:
            block, self._reopened = block._replace(after_gap=True), False
        return block

    def play(self, samples: Floats) -> None:
        try:
            self._loudspeaker.play(samples)
        except AudioError:
            if time.monotonic() - self._opened_s > REOPEN_DEAD_S:
                self.close()  # reopening lists the devices again, which finds a loudspeaker that was plugged back in
            raise

    def close(self) -> None:
        if self._microphone:
            self._microphone.close()
            self._microphone = None


@contextmanager
def microphone_on_loan(home: Home) -> Iterator[None]:
    """A `hw:` device has one user at a time, so the daemon lets go, and opens for nobody, while this is held."""
    for _ in range(5):  # the daemon's own glance at the lock can get in the way once
        with held(home.microphone_lock) as locked:
            if locked:
                if is_held(home.daemon_lock):
                    time.sleep(LEND_CHECK_S + LONGEST_DOZE_S + WAIT_S)
                yield
                return
        time.sleep(0.05)
    raise AudioError("microphone: another edgesv command is using it")


@contextmanager
def borrowed_microphone(home: Home, block_ms: int = 80) -> Iterator[Microphone]:
    settings = home.config().sound
    with microphone_on_loan(home):
        rescan()
        with Microphone(settings.microphone, settings.channel, block_ms) as microphone:
            yield microphone
