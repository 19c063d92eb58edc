"""Compare what is heard with a person's own takes, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgesv.settings import FeatureSettings
from edgesv.units import Floats, Ints
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance
from edgesv.words.alignment import Lattice
from edgesv.words.rows import FRAMES_PER_ROW, Pooling
from edgesv.words.word_net import BANDS, HEARD_DELAY_ROWS, WordNet

SHARPNESS = 0.8  # the network is too sure of itself: real takes differ more than its training copies did
PAUSE_SHARE = 0.2
# A word must beat the filler, which is any sound of that person's, by a margin in each row. One odd row cannot sink it.
FILLER_MARGIN, LOWEST_LLR, PAUSE_COST = 1.0, -3.0, 0.5
QUIET_POWER, GATED_SHARE = 0.02, 1e-3


@dataclass(frozen=True)
class Templates:
    """The `filler` is all of a person's sounds. It begins with the takes, laid end to end, and ends with a pause."""

    lengths: Ints
    filler: Floats

    def llrs(self, heard: Floats) -> tuple[Floats, Floats]:
        """Of each heard row against each of the takes', and against a pause."""
        logits = heard @ self.filler.T
        peak = logits.max(axis=1, keepdims=True)
        ratios = np.exp(logits - peak)
        filler = peak + np.log((1 - PAUSE_SHARE) * ratios.mean(axis=1, keepdims=True) + PAUSE_SHARE * ratios[:, -1:])
        llrs = np.maximum(logits[:, : self.lengths.sum()] - (filler + FILLER_MARGIN), LOWEST_LLR)
        return llrs, np.minimum(logits[:, -1] - filler[:, 0], 0) - PAUSE_COST

    def lattice(self) -> Lattice:
        return Lattice(self.lengths)


class WordMatcher:
    def __init__(self, settings: FeatureSettings, net: WordNet) -> None:
        self.pooling, self._net = Pooling(settings), net
        self._pause = net.take_vectors(np.full((9, BANDS), -np.inf))[4:5]

    def heard(self, bands: Floats, noise_power: Floats) -> Floats:
        """A vector for each row but the last HEARD_DELAY_ROWS."""
        rows, noise = self.pooling.rows(bands), self.pooling.pooled(noise_power)
        rows[rows.sum(axis=1) < GATED_SHARE * noise.sum()] = noise  # a noise gate's zeros are a pause
        return SHARPNESS * self._net.heard_vectors(rows, noise)

    def heard_since(self, endpointer: Endpointer, frame: int, quiet_frames: int = 0) -> Floats:
        """The vectors of a stream's rows from an even `frame`, as if `quiet_frames` of noise followed."""
        assert endpointer.noise
        first, power = max(0, frame - FRAMES_PER_ROW * self._net.heard.context_rows), endpointer.noise.power
        bands = np.concatenate([endpointer.bands_since(first), np.tile(power, (quiet_frames, 1))])
        return self.heard(bands, power)[(frame - first) // FRAMES_PER_ROW :]

    def _states(self, take: Floats) -> Floats:
        """A take's pauses are cut short, since a path can wait but hardly hurry."""
        quiet = np.exp(take, dtype=np.float32).mean(axis=1) < QUIET_POWER
        return np.asarray(self._net.take_vectors(take)[~(quiet & np.roll(quiet, 1) & np.roll(quiet, 2))])

    def templates(self, takes: Sequence[Floats], other_takes: Sequence[Floats] = ()) -> Templates:
        states, others = (list(map(self._states, part)) for part in (takes, other_takes))
        filler = np.concatenate([*states, *others, self._net.common_sounds, self._pause])
        return Templates(np.array(list(map(len, states))), filler)

    def fits(self, utterance: Utterance, templates: Templates) -> Floats:
        """Each take's LLR a row, at the stretch of the utterance that it fits best."""
        after = np.tile(utterance.noise.power, (4 * HEARD_DELAY_ROWS, 1))
        heard = self.heard(np.concatenate([after, utterance.bands, after]), utterance.noise.power)
        return np.asarray(templates.lattice().advance(*templates.llrs(heard))[0].max(axis=0) / templates.lengths)
