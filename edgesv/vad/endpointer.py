"""Find utterances in a stream of samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from edgesv.audio.ring import RingBuffer
from edgesv.features.frontend import FrontEnd
from edgesv.features.listening import LAG_FRAMES
from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, RATE_HZ, Floats
from edgesv.vad import speech_net
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SILENCE_LLR, SpeechDetector
from edgesv.vad.noise_model import NoiseModel
from edgesv.vad.noise_tracker import NoiseTracker
from edgesv.vad.speech_net import DELAY_FRAMES, FRAMES_PER_ROW, PAST_FRAMES, SpeechNet
from edgesv.vad.utterance import Utterance

# Steps depend on the stream alone, so the caller's blocks change nothing. Idle steps are long
# because calls cost more than arithmetic, and no decision is due within a second of silence.
FIRST_STEP_FRAMES, IDLE_STEP_FRAMES, SPEECH_STEP_FRAMES = 96, 48, 16
BURST_FRAMES = 10
WAKE_LLR, ASLEEP_LOGIT = 1.0, -6.0
ONSET_LOGIT, SUSTAIN_LOGIT, SUSTAIN_RANGE = 0.0, -1.0, 6.0
PAD_FRAMES = 5
PAUSE_FRAMES = 65
LONGEST_FRAMES = 500
NOISE_FRAMES, RELEARN_FRAMES = 300, 96
HISTORY_FRAMES = LONGEST_FRAMES + 2 * FIRST_STEP_FRAMES
LOUDEST_SAMPLE = 1e6

_BURST = np.full(BURST_FRAMES, 1 / BURST_FRAMES, np.float32)


class Endpointer:
    """Yields an utterance again and again as it grows, and a last time with `ended` set.

    A growing utterance is a view of the ring buffers: use it before asking for the next. An ended one is a copy.
    Talk that goes on is cut into utterances of about five seconds.
    """

    def __init__(
        self,
        processor: FrameProcessor,
        detector: SpeechDetector,
        net: SpeechNet,
        start_noise: NoiseModel | None = None,
        history_s: int = 0,
    ) -> None:
        history = HISTORY_FRAMES + history_s * FRAMES_PER_S
        self._processor, self._net = processor, net
        self._net_front_end = None if processor.settings == speech_net.FEATURES else FrontEnd(speech_net.FEATURES)
        self._tracker = NoiseTracker(detector, start_noise)
        self._span_samples = processor.front_end.span_samples
        self._samples = RingBuffer(history * HOP_SAMPLES)
        self._bands = RingBuffer(history, (processor.front_end.band_count,))
        self._features = RingBuffer(HISTORY_FRAMES, (processor.listening.count,))
        self._llrs, self._logits = RingBuffer(history), RingBuffer(history)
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

    @property
    def frames(self) -> int:
        return self._bands.end

    @property
    def due_samples(self) -> int:
        """How many more complete the next step."""
        return self._due_sample - self._samples.end

    def bands_since(self, frame: int) -> Floats:
        return self._bands.span(frame, self._bands.end)

    def samples_since(self, frame: int) -> Floats:
        return self._samples.span(frame * HOP_SAMPLES, self._samples.end)

    def stretch(self, frame: int) -> Utterance:
        """A view of all since that frame, speech or not. It may begin `history_s` before the present utterance."""
        return self._utterance(frame, self._logits.end, ended=True)

    def process(self, block: Floats) -> Iterator[Utterance | None]:
        """One item for each step that the block completes: None if nobody speaks."""
        while len(block) >= (missing := self.due_samples):
            self._samples.append(block[:missing])
            block = block[missing:]
            yield self._step()
        self._samples.append(block)

    def flush(self) -> Iterator[Utterance]:
        """The stream has ended, and so has any utterance."""
        if (utterance := self._step()) and utterance.ended:
            yield utterance
        if self._start_frame is not None:
            if self._speech_end_frame == self._logits.end:  # the network has yet to speak of the last frames
                self._logits.append(np.zeros(self._bands.end - self._logits.end))
                self._speech_end_frame = self._logits.end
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
        samples = self._samples.span(self._bands.end * HOP_SAMPLES, self._samples.end)
        utterance = None
        if len(samples) >= self._span_samples:
            first = self._logits.end
            self._hear(samples)
            self._follow_noise()
            utterance = self._segment(first)
        step = SPEECH_STEP_FRAMES if self.in_speech else IDLE_STEP_FRAMES if self._tracker.rule else FIRST_STEP_FRAMES
        self._due_sample = self._samples.end + step * HOP_SAMPLES
        return utterance

    def _hear(self, samples: Floats) -> None:
        if not np.abs(samples).max() < LOUDEST_SAMPLE:  # also true of NaN
            samples[:] = 0
        first, rule = self._bands.end, self._tracker.rule
        before = self._features.span(first - LAG_FRAMES, first) if first else None
        if rule:
            bands, features, llrs = self._processor.hear(samples, before, rule)
        else:
            bands, features = self._processor.measure(samples, before)
        self._bands.append(bands)
        self._features.append(features)
        self._classify(not rule or self.in_speech or np.correlate(llrs, _BURST).max() > WAKE_LLR)
        if not rule:
            self._follow_noise()
            rule = self._tracker.rule
            llrs = rule.llrs(features) if rule else np.full(len(bands), SILENCE_LLR)
        self._llrs.append(llrs)

    def _classify(self, awake: bool) -> None:
        stop = self._bands.end // FRAMES_PER_ROW * FRAMES_PER_ROW
        if (count := stop - DELAY_FRAMES - self._logits.end) <= 0:
            return
        if not awake:
            self._logits.append(np.full(count, ASLEEP_LOGIT))
            return
        start = max(0, stop - count - PAST_FRAMES)
        if self._net_front_end:
            wave = self._samples.span(start * HOP_SAMPLES, self._samples.end)
            bands = self._net_front_end.bands(np.pad(wave - wave.mean(), (0, HOP_SAMPLES)))[: stop - start]
        else:
            bands = self._bands.span(start, stop)
        self._logits.append(self._net.logits(bands, count))

    def _segment(self, first: int) -> Utterance | None:
        now = self._logits.end
        origin = max(first + 1 - BURST_FRAMES, self._free_frame)
        if self.noise and now - origin >= BURST_FRAMES:
            self._note_bursts(np.correlate(self._logits.span(origin, now), _BURST), origin)
        if self._start_frame is None:
            return None
        # A blip gets less patience, so that it does not become the start of the speech that follows it.
        patience = min(PAUSE_FRAMES, self._speech_end_frame - self._start_frame)
        if now - self._speech_end_frame >= patience or now - self._start_frame >= LONGEST_FRAMES:
            return self._finish(self._start_frame)
        return self._utterance(self._start_frame, now, ended=False)

    def _note_bursts(self, bursts: Floats, origin: int) -> None:
        needed, peak = ONSET_LOGIT, float(bursts.max())
        if self._start_frame is not None:
            # Faint speech is followed far into the noise. Clear speech has no need of that.
            needed = max(SUSTAIN_LOGIT, min(self._peak - SUSTAIN_RANGE, ONSET_LOGIT))
        if peak > needed:
            (above,) = (bursts > needed).nonzero()
            if self._start_frame is None:
                self._start_frame, self._peak = max(origin + int(above[0]) - PAD_FRAMES, self._free_frame), peak
            self._speech_end_frame, self._peak = origin + int(above[-1]) + BURST_FRAMES, max(self._peak, peak)

    def _finish(self, start: int) -> Utterance:
        self._start_frame = None
        self._free_frame = min(self._speech_end_frame + PAD_FRAMES, self._logits.end)
        return Utterance.joined([self._utterance(start, self._free_frame, ended=True)])

    def _utterance(self, start: int, stop: int, ended: bool) -> Utterance:
        assert self.noise
        samples = self._samples.span(start * HOP_SAMPLES, (stop - 1) * HOP_SAMPLES + self._span_samples)
        bands, llrs, logits = (ring.span(start, stop) for ring in (self._bands, self._llrs, self._logits))
        return Utterance(start / FRAMES_PER_S, self.heard_s, samples, bands, llrs, logits, self.noise, ended)

    def _follow_noise(self) -> None:
        now = self._logits.end
        if now - self._learnt_frame >= RELEARN_FRAMES or not self._tracker.rule:
            rings = self._features, self._bands, self._logits
            self._tracker.follow(*(ring.span(max(0, now - NOISE_FRAMES), now) for ring in rings))
            self._learnt_frame = now
