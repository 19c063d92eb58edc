"""Follow an answer as it is spoken, in the digits of each person who may be speaking."""

from collections.abc import Iterable, Sequence

import numpy as np

from edgesv.units import Floats
from edgesv.vad.endpointer import Endpointer
from edgesv.words.digits import DigitDecoder
from edgesv.words.rows import FRAMES_PER_ROW
from edgesv.words.vocabulary import Vocabulary

CONTENDING_SHARE = 0.5  # of the best reading's LLR. Another person's takes mishear a voice, and must not answer for it


class Transcript:
    """Each row is heard once, and decoded once for each person."""

    def __init__(
        self, endpointer: Endpointer, vocabulary: Vocabulary, start_frame: int, expected: Sequence[int]
    ) -> None:
        self._endpointer, self._vocabulary, self._expected = endpointer, vocabulary, expected
        self.start_frame, self.rows = start_frame + start_frame % FRAMES_PER_ROW, 0
        self._heard: list[Floats] = []
        self._decoders: dict[str, DigitDecoder] = {}

    def advance(self, names: Iterable[str], quiet_frames: int = 0) -> dict[str, DigitDecoder]:
        """The decoders that contend, as far as the stream has come, and through `quiet_frames` more if it has ended."""
        next_frame = self.start_frame + FRAMES_PER_ROW * self.rows
        self._heard.append(self._vocabulary.matcher.heard_since(self._endpointer, next_frame, quiet_frames))
        self.rows += len(self._heard[-1])
        heard, decoders = np.concatenate(self._heard), {}
        for name in names:
            if name not in self._decoders:
                self._decoders[name] = self._vocabulary.digit_decoder(name, self._expected)
            decoders[name] = decoder = self._decoders[name]
            if decoder.rows < self.rows:
                decoder.advance(heard[decoder.rows :])
        llrs = {name: sum(word.llr for word in decoder.words) for name, decoder in decoders.items()}
        return {name: one for name, one in decoders.items() if llrs[name] >= CONTENDING_SHARE * max(llrs.values())}
