"""What each person has taught, compiled when it is first needed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from edgesv.units import Floats
from edgesv.vad.utterance import Utterance
from edgesv.words.digits import DigitDecoder
from edgesv.words.matcher import Templates, WordMatcher

MOST_COMPILED = 32


class Vocabulary:
    def __init__(
        self,
        matcher: WordMatcher,
        digits: Mapping[str, Sequence[tuple[int, Floats]]],
        passphrases: Mapping[str, Sequence[Floats]],
    ) -> None:
        self.matcher, self.digits, self.passphrases = matcher, digits, passphrases
        self.passphrase = lru_cache(MOST_COMPILED)(self._compile_passphrase)
        self._digit_templates = lru_cache(MOST_COMPILED)(self._compile_digits)

    def _compile_passphrase(self, name: str) -> Templates:
        return self.matcher.templates(self.passphrases[name], [take for _, take in self.digits.get(name, [])[::2]])

    def _compile_digits(self, name: str) -> Templates:
        return self.matcher.templates([take for _, take in self.digits[name]])

    def digit_decoder(self, name: str, expected: Sequence[int]) -> DigitDecoder:
        return DigitDecoder(self._digit_templates(name), np.array([digit for digit, _ in self.digits[name]]), expected)

    def colour_db(self, name: str, answer: Utterance, digits: Sequence[int]) -> tuple[float, ...]:
        """One person saying the same words twice differs mainly by the microphone."""
        taught = np.concatenate([take for digit, take in self.digits[name] if digit in digits])
        then, now = (
            np.exp(rows, dtype=np.float32).mean(axis=0) for rows in (taught, self.matcher.pooling.take(answer))
        )
        change_db = 10 * np.log10(now / then)
        return tuple(round(band, 1) for band in (change_db - np.median(change_db)).tolist())
