"""Find utterances in a stream of samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from edgesv.audio.ring import RingBuffer
from edgesv.blas import on_one_thread
from edgesv.features.frontend import FrontEnd
from edgesv.features.listening import LAG_FRAMES
from edgesv.units import FRAMES_PER_S, HOP_SAMPLES, RATE_HZ, Floats
from edgesv.vad import speech_net
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SILENCE_LLR, SpeechDetector
from edgesv.vad.noise_model import NoiseModel
from edgesv.vad.noise_tracker import FALL_NATS, NoiseTracker
from edgesv.vad.segmenter import LONGEST_FRAMES, Segmenter
from edgesv.vad.speech_net import CONTEXT_FRAMES, DELAY_FRAMES, FRAMES_PER_ROW, MEAN_FRAMES, SpeechNet
from edgesv.vad.utterance import Utterance, bursts_of

# Steps depend on the stream alone, so the caller's blocks change nothing. Calls cost more than arithmetic, so a step
# is as long as it can be with no decision falling due. None does within a second of quiet.
IDLE_STEP_FRAMES, WARY_STEP_FRAMES, SHORT_STEP_FRAMES = 96, 48, 16
LOOK_FRAMES = 166  # a step ends when an utterance is this long, for an early look at the voice
LIVELY_FRAMES = 300  # so long after clear speech or a prompt, the next word may be the last
WAKE_LLR, ASLEEP_LOGIT = 1.0, -6.0
NOISE_FRAMES, RELEARN_FRAMES, STEADY_RELEARN_FRAMES = 300, 96, 288
HISTORY_FRAMES = LONGEST_FRAMES + 2 * IDLE_STEP_FRAMES
LOUDEST_SAMPLE = 1e6


class Endpointer:
    """Yields an utterance again and again as it grows, and a last time with `ended` set.

    A growing utterance is a view of the ring buffers: use it before asking for the next. An ended one is a copy.
    One that keeps `history_s` is for following words, and takes short steps all through clear speech.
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
        self._processor, self._net, self._follows_words = processor, net, history_s > 0
        self._net_front_end = None if processor.settings == speech_net.FEATURES else FrontEnd(speech_net.FEATURES)
        self._tracker = NoiseTracker(detector, start_noise)
        self._span_samples = processor.front_end.span_samples
        self._samples = RingBuffer(history * HOP_SAMPLES)
        self._bands = RingBuffer(history, (processor.front_end.band_count,))
        self._features = RingBuffer(HISTORY_FRAMES, (processor.listening.count,))
        self._llrs, self._logits = RingBuffer(history), RingBuffer(history)
        self._net_past: list[Floats] = []
        self._segmenter = Segmenter(self._logits)
        self._due_sample = IDLE_STEP_FRAMES * HOP_SAMPLES
        self._learnt_frame = self._lively_until_frame = 0

    @property
    def heard_s(self) -> float:
        return self._samples.end / RATE_HZ

    @property
    def noise(self) -> NoiseModel | None:
        return self._tracker.rule.noise if self._tracker.rule else None

    @property
    def in_speech(self) -> bool:
        return self._segmenter.start_frame is not None

    @property
    def is_lively(self) -> bool:
        """Somebody has just spoken clearly, or been asked to."""
        return self.frames < self._lively_until_frame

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
        """For each step that the block completes: the utterances that it ends or adds to, or else None."""
        while len(block) >= (missing := self.due_samples):
            self._samples.append(block[:missing])
            block = block[missing:]
            yield from found if (found := self._step()) else [None]
        self._samples.append(block)

    def flush(self) -> Iterator[Utterance]:
        """The stream has ended, and so has any utterance."""
        yield from (utterance for utterance in self._step() if utterance.ended)
        if self.in_speech:
            if self._segmenter.speech_end_frame == self._logits.end:  # the network has yet to speak of the last frames
                self._logits.append(np.zeros(self._bands.end - self._logits.end))
                self._segmenter.speech_end_frame = self._logits.end
            yield self._ended(*self._segmenter.finish(self._logits.end))

    def utterances(self, blocks: Iterable[Floats]) -> Iterator[Utterance]:
        """The ended utterances of a whole stream."""
        for block in blocks:
            yield from (utterance for utterance in self.process(block) if utterance and utterance.ended)
        yield from self.flush()

    def drop_evidence(self) -> None:
        """Nothing heard so far will be part of any utterance. The noise model is kept."""
        self._segmenter.drop_until(-(-self._samples.end // HOP_SAMPLES))
        self._lively_until_frame = self.frames + LIVELY_FRAMES

    @on_one_thread
    def _step(self) -> list[Utterance]:
        samples, segmenter = self._samples.span(self._bands.end * HOP_SAMPLES, self._samples.end), self._segmenter
        found: list[Utterance] = []
        if len(samples) >= self._span_samples:
            self._follow_noise(is_steady=self._hear(samples))
            if not self.noise:
                segmenter.drop_until(self._logits.end)
            found += [self._ended(*span) for span in segmenter.advance()]
            if segmenter.start_frame is not None:
                found.append(self._utterance(segmenter.start_frame, self._logits.end, ended=False))
            if found and segmenter.is_clear:
                self._lively_until_frame = self.frames + LIVELY_FRAMES
        self._due_sample = self._samples.end + self._step_frames() * HOP_SAMPLES
        return found

    def _step_frames(self) -> int:
        start, now = self._segmenter.start_frame, self._logits.end
        if self._follows_words and self.is_lively and self.noise:
            return WARY_STEP_FRAMES if start is None else SHORT_STEP_FRAMES
        if start is None:
            return IDLE_STEP_FRAMES
        frames = (
            max(SHORT_STEP_FRAMES, self._segmenter.earliest_end_frame - now) if self.is_lively else IDLE_STEP_FRAMES
        )
        frames = min(frames, to_look) if (to_look := start + LOOK_FRAMES - now) > 0 else frames
        return frames + frames % FRAMES_PER_ROW

    def _hear(self, samples: Floats) -> bool:
        """True if it was only more of the noise that is known."""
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
        awake = not rule or self.in_speech or bursts_of(llrs).max() > WAKE_LLR
        self._classify(awake)
        if not rule:
            self._follow_noise()
            rule = self._tracker.rule
            llrs = rule.llrs(features) if rule else np.full(len(bands), SILENCE_LLR)
        self._llrs.append(llrs)
        return bool(rule and not awake and features[:, 0].mean() > rule.noise.centre[0] - FALL_NATS)

    def _classify(self, awake: bool) -> None:
        stop = self._bands.end // FRAMES_PER_ROW * FRAMES_PER_ROW
        if (count := stop - DELAY_FRAMES - self._logits.end) <= 0:
            return
        if not awake:
            self._logits.append(np.full(count, ASLEEP_LOGIT))
            self._net_past.clear()
            return
        start = max(0, stop - count - MEAN_FRAMES - (0 if self._net_past else CONTEXT_FRAMES))
        if self._net_front_end:
            wave = self._samples.span(start * HOP_SAMPLES, self._samples.end)
            bands = self._net_front_end.bands(np.pad(wave - wave.mean(), (0, HOP_SAMPLES)))[: stop - start]
        else:
            bands = self._bands.span(start, stop)
        self._logits.append(self._net.logits(bands, count, self._net_past))

    def _ended(self, start: int, stop: int) -> Utterance:
        return Utterance.joined([self._utterance(start, stop, ended=True)])

    def _utterance(self, start: int, stop: int, ended: bool) -> Utterance:
        assert self.noise
        samples = self._samples.span(start * HOP_SAMPLES, (stop - 1) * HOP_SAMPLES + self._span_samples)
        bands, llrs, logits = (ring.span(start, stop) for ring in (self._bands, self._llrs, self._logits))
        return Utterance(start / FRAMES_PER_S, self.heard_s, samples, bands, llrs, logits, self.noise, ended)

    def _follow_noise(self, is_steady: bool = False) -> None:
        now, is_known = self._logits.end, is_steady and self._learnt_frame >= NOISE_FRAMES
        if (
            now - self._learnt_frame >= (STEADY_RELEARN_FRAMES if is_known else RELEARN_FRAMES)
            or not self._tracker.rule
        ):
            rings = self._features, self._bands, self._logits
            self._tracker.follow(*(ring.span(max(0, now - NOISE_FRAMES), now) for ring in rings))
            self._learnt_frame = now
