"""Find utterances in a stream of samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from edgesv.audio.ring import RingBuffer
from edgesv.features.listening import LAG_FRAMES
from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, RATE_HZ, Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SpeechDetector
from edgesv.vad.noise_model import NoiseModel
from edgesv.vad.noise_tracker import NoiseTracker
from edgesv.vad.utterance import Utterance

# Steps depend on the stream alone, so the caller's blocks change nothing. Idle steps are long
# because calls cost more than arithmetic, and no decision is due within a second of silence.
FIRST_STEP_FRAMES, IDLE_STEP_FRAMES, SPEECH_STEP_FRAMES = 96, 48, 16
BURST_FRAMES = 20
ONSET_LLR, SUSTAIN_LLR = 0.0, -3.0
LLR_PER_SWING_DB, MOST_SWING_DB = 0.3, 7.0
FAINT_LLR, CLEAR_LLR, SUSTAIN_RANGE = 3.0, 5.0, 8.0
PAD_FRAMES = 5
PAUSE_FRAMES = 75
LONGEST_FRAMES = 500
NOISE_FRAMES, NOISE_GUARD_FRAMES, RELEARN_FRAMES = 300, 40, 96
PAUSE_SEARCH_FRAMES = 200
HISTORY_FRAMES = LONGEST_FRAMES + 2 * FIRST_STEP_FRAMES
LOUDEST_SAMPLE = 1e6

_BURST = np.full(BURST_FRAMES, 1 / BURST_FRAMES, np.float32)


class Endpointer:
    """Yields an utterance again and again as it grows, and a last time with `ended` set.

    A growing utterance is a view of the ring buffers: use it before asking for the next. An ended one is a copy.
    Talk that goes on is cut into utterances of about five seconds.
    """

    def __init__(
        self, frame_processor: FrameProcessor, detector: SpeechDetector, start_noise: NoiseModel | None = None
    ) -> None:
        self._frame_processor = frame_processor
        self._tracker = NoiseTracker(detector, start_noise, frame_processor.front_end.filters)
        self._span_samples = frame_processor.front_end.span_samples
        self._samples = RingBuffer(HISTORY_FRAMES * HOP_SAMPLES)
        self._bands = RingBuffer(HISTORY_FRAMES, (frame_processor.front_end.band_count,))
        self._features = RingBuffer(HISTORY_FRAMES, (frame_processor.listening.count,))
        self._llrs = RingBuffer(HISTORY_FRAMES, (2,))
        self._due_sample = FIRST_STEP_FRAMES * HOP_SAMPLES
        self._start_frame: int | None = None
        self._speech_end_frame = 0
        self._peak = 0.0  # the utterance's best burst
        self._free_frame = 0  # frames before this belong to an earlier utterance, or were dropped
        self._learnt_frame = 0

    @property
    def heard_s(self) -> float:
        return self._samples.end / RATE_HZ

    @property
    def noise(self) -> NoiseModel | None:
        return self._tracker.rule.noise if self._tracker.rule else None

    @property
    def in_speech(self) -> bool:
        return self._start_frame is not None

    def process(self, block: Floats) -> Iterator[Utterance | None]:
        """One item for each step that the block completes: None if nobody speaks."""
        while len(block) >= (missing := self._due_sample - self._samples.end):
            self._samples.append(block[:missing])
            block = block[missing:]
            yield self._step()
        self._samples.append(block)

    def flush(self) -> Iterator[Utterance]:
        """The stream has ended, and so has any utterance."""
        if (utterance := self._step()) and utterance.ended:
            yield utterance
        if self._start_frame is not None:
            yield self._finish(self._start_frame)

    def utterances(self, blocks: Iterable[Floats]) -> Iterator[Utterance]:
        """The ended utterances of a whole stream."""
        for block in blocks:
            yield from (utterance for utterance in self.process(block) if utterance and utterance.ended)
        yield from self.flush()

    def drop_evidence(self) -> None:
        """Nothing heard so far will be part of any utterance. The noise model is kept."""
        self._start_frame = None
        self._free_frame = -(-self._samples.end // HOP_SAMPLES)

    def _step(self) -> Utterance | None:
        first = self._bands.end
        samples = self._samples.span(first * HOP_SAMPLES, self._samples.end)
        utterance = None
        if len(samples) >= self._span_samples:
            self._hear(samples, first)
            utterance = self._segment(first)
            self._follow_noise()
        step = SPEECH_STEP_FRAMES if self.in_speech else IDLE_STEP_FRAMES if self._tracker.rule else FIRST_STEP_FRAMES
        self._due_sample = self._samples.end + step * HOP_SAMPLES
        return utterance

    def _hear(self, samples: Floats, first: int) -> None:
        if not np.abs(samples).max() < LOUDEST_SAMPLE:  # also true of NaN
            samples[:] = 0
            self.drop_evidence()
        before = self._features.span(first - LAG_FRAMES, first) if first else None
        if not self._tracker.rule:
            bands, features = self._frame_processor.measure(samples, before)
            self._tracker.learn_from_pauses(features, bands)
            llrs: Floats = np.full((len(bands), 2), -1, np.float32)
        if self._tracker.rule:
            bands, features, llrs = self._frame_processor.hear(samples, before, self._tracker.rule)
        self._bands.append(bands)
        self._features.append(features)
        self._llrs.append(llrs)

    def _segment(self, first: int) -> Utterance | None:
        """Speech is a burst of frames that, on average, beat every other model."""
        now = self._llrs.end
        origin = max(first + 1 - BURST_FRAMES, self._free_frame)
        if (noise := self.noise) and now - origin >= BURST_FRAMES:
            self._note_bursts(np.correlate(self._llrs.span(origin, now)[:, 1], _BURST), origin, noise)
        if self._start_frame is None:
            return None
        # A blip gets less patience, so that it does not become the start of the speech that follows it.
        patience = min(PAUSE_FRAMES, self._speech_end_frame - self._start_frame - BURST_FRAMES // 2)
        if now - self._speech_end_frame >= patience or now - self._start_frame >= LONGEST_FRAMES:
            return self._finish(self._start_frame)
        return self._utterance(self._start_frame, now, ended=False)

    def _note_bursts(self, llrs: Floats, origin: int, noise: NoiseModel) -> None:
        # A restless noise beats its own model now and then, so speech must beat it by more.
        restless = LLR_PER_SWING_DB * min(noise.swing_db, MOST_SWING_DB)
        needed, peak = ONSET_LLR + restless, float(llrs.max())
        if self._start_frame is not None:
            # Faint speech is followed far into the noise. Clear speech has no need of that, before it or after.
            if peak > CLEAR_LLR and self._peak < FAINT_LLR and origin - self._start_frame > PAUSE_FRAMES:
                self._start_frame = None
            else:
                needed = max(SUSTAIN_LLR + restless, self._peak - SUSTAIN_RANGE)
        if peak > needed:
            (bursts,) = (llrs > needed).nonzero()
            if self._start_frame is None:
                self._start_frame, self._peak = max(origin + int(bursts[0]) - PAD_FRAMES, self._free_frame), peak
            self._speech_end_frame, self._peak = origin + int(bursts[-1]) + BURST_FRAMES, max(self._peak, peak)

    def _finish(self, start: int) -> Utterance:
        self._start_frame = None
        self._free_frame = self._speech_end_frame
        return Utterance.joined([self._utterance(start, self._speech_end_frame, ended=True)])

    def _utterance(self, start: int, stop: int, ended: bool) -> Utterance:
        assert self.noise
        samples = self._samples.span(start * HOP_SAMPLES, (stop - 1) * HOP_SAMPLES + self._span_samples)
        bands, llrs = self._bands.span(start, stop), self._llrs.span(start, stop)
        return Utterance(start / FRAMES_PER_S, self.heard_s, samples, bands, llrs, self.noise, ended)

    def _follow_noise(self) -> None:
        now = self._bands.end
        if now - self._learnt_frame < RELEARN_FRAMES:
            return
        if self._start_frame is None:
            start, stop = max(self._free_frame, now - NOISE_FRAMES), now - NOISE_GUARD_FRAMES
            if stop - start >= RELEARN_FRAMES:
                self._tracker.learn(self._features.span(start, stop), self._bands.span(start, stop))
                self._learnt_frame = now
        elif now - self._start_frame >= RELEARN_FRAMES:
            start = max(self._start_frame, now - PAUSE_SEARCH_FRAMES)
            self._tracker.learn_from_pauses(self._features.span(start, now), self._bands.span(start, now))
            self._learnt_frame = now
