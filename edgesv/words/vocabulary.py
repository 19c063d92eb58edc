"""What each person has taught, compiled when it is first needed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from edgesv.units import Floats
from edgesv.words.digits import Spotted, spot_digits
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

    def spot_digits(self, name: str, heard: Floats) -> list[Spotted]:
        return spot_digits(heard, self._digit_templates(name), np.array([digit for digit, _ in self.digits[name]]))
