"""Notice a member saying their passphrase. That starts an attempt, and proves nothing: a recording can do it."""

from collections.abc import Mapping, Sequence

import numpy as np

from edgesv.decision.backend import Backend, enough_speech
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance
from edgesv.words.matcher import WordMatcher

# Talk in the same voice and noise is near a phrase played backwards too, so part of that distance is taken off.
BACKWARDS_SHARE, MOST_DISTANCE = 0.5, 0.265
LIKELIEST_PEOPLE = 5  # only their phrases are compared, so the cost does not grow with the household
VOICE_RATE = 0.02  # loose: the challenge is what keeps strangers out


class PassphraseSpotter:
    def __init__(self, backend: Backend, matcher: WordMatcher, phrases: Mapping[str, Sequence[Floats]]) -> None:
        self._backend, self._matcher, self._phrases = backend, matcher, phrases
        self._rows = np.array([backend.names.index(name) for name in phrases])

    def speaker(self, utterance: Utterance) -> str | None:
        """Whose passphrase this is, if it is also said in something like their voice."""
        if not enough_speech(utterance):
            return None
        likeliest = self._rows
        if len(likeliest) > LIKELIEST_PEOPLE:
            llrs = self._backend.llrs(self._backend.mixture_evidence(utterance))
            likeliest = likeliest[llrs[likeliest].argsort()[-LIKELIEST_PEOPLE:]]
        names = [self._backend.names[row] for row in likeliest]
        takes = [(name, take) for name in names for take in self._phrases[name]]
        both_ways = [take[::step] for step in (1, -1) for _, take in takes]
        forwards, backwards = self._matcher.phrase_distances(utterance, both_ways).reshape(2, -1)
        distances = forwards - BACKWARDS_SHARE * backwards
        # People may share a phrase, so each who comes close is tried.
        close = dict.fromkeys(takes[at][0] for at in distances.argsort() if distances[at] <= MOST_DISTANCE)
        if not close:
            return None
        llrs = self._backend.llrs(self._backend.evidence(utterance)) - self._backend.thresholds(VOICE_RATE)
        excess = dict(zip(self._backend.names, llrs.tolist(), strict=True))
        name = max(close, key=excess.__getitem__)
        return name if excess[name] >= 0 else None
