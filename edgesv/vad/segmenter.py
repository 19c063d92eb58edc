"""Where speech starts and ends, from the speech network's logits."""

from collections.abc import Iterator

from edgesv.audio.ring import RingBuffer
from edgesv.units import Floats
from edgesv.vad.utterance import BURST_FRAMES, CLEAR_LOGIT, bursts_of

# The logits are read in these strides, however many have come, so long steps cut speech where short ones would.
QUIET_STRIDE_FRAMES, SPEECH_STRIDE_FRAMES = 48, 16
ONSET_LOGIT, SUSTAIN_LOGIT, SUSTAIN_RANGE = 0.0, -1.0, 6.0
PAD_FRAMES = 5
PAUSE_FRAMES = 65
LONGEST_FRAMES = 500


class Segmenter:
    """Talk that goes on is cut into utterances of about five seconds."""

    def __init__(self, logits: RingBuffer) -> None:
        self._logits = logits
        self.start_frame: int | None = None  # of the utterance under way
        self.speech_end_frame = 0
        self.is_clear = False  # the latest utterance has had a burst that is surely a voice
        self._peak = 0.0  # its best burst
        self._free_frame = 0  # frames before this belong to an earlier utterance, or were dropped
        self._read_frame = 0

    @property
    def earliest_end_frame(self) -> int:
        """A blip gets less patience, so that it does not become the start of the speech that follows it."""
        assert self.start_frame is not None
        patience = min(PAUSE_FRAMES, self.speech_end_frame - self.start_frame)
        return min(self.speech_end_frame + patience, self.start_frame + LONGEST_FRAMES)

    def advance(self) -> Iterator[tuple[int, int]]:
        """The start and stop of each utterance that the new logits end."""
        while (first := self._read_frame) < self._logits.end:
            stride = QUIET_STRIDE_FRAMES if self.start_frame is None else SPEECH_STRIDE_FRAMES
            now = self._read_frame = min(first + stride, self._logits.end)
            if now - (origin := max(first + 1 - BURST_FRAMES, self._free_frame)) >= BURST_FRAMES:
                self._note(bursts_of(self._logits.span(origin, now)), origin)
            if self.start_frame is not None and now >= self.earliest_end_frame:
                yield self.finish(now)

    def finish(self, now: int) -> tuple[int, int]:
        start = self.start_frame
        assert start is not None
        self.drop_until(min(self.speech_end_frame + PAD_FRAMES, now))
        return start, self._free_frame

    def drop_until(self, frame: int) -> None:
        self.start_frame, self._free_frame = None, frame

    def _note(self, bursts: Floats, origin: int) -> None:
        needed, peak = ONSET_LOGIT, float(bursts.max())
        if self.start_frame is not None:
            # Faint speech is followed far into the noise. Clear speech has no need of that.
            needed = max(SUSTAIN_LOGIT, min(self._peak - SUSTAIN_RANGE, ONSET_LOGIT))
        if peak > needed:
            (above,) = (bursts > needed).nonzero()
            if self.start_frame is None:
                self.start_frame, self._peak = max(origin + int(above[0]) - PAD_FRAMES, self._free_frame), peak
            self.speech_end_frame, self._peak = origin + int(above[-1]) + BURST_FRAMES, max(self._peak, peak)
            self.is_clear = self._peak >= CLEAR_LOGIT
