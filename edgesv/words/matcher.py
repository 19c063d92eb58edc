"""Check words against a person's own takes of them, in any language.

A take is kept as 20 smoothed band powers every 20 ms: no pitch and no phase. The door's present noise is added
to it before each comparison, so that both sides are masked alike.
"""

from collections.abc import Sequence

import numpy as np

from edgesv.features.mfcc import cosines
from edgesv.features.voice import shifts
from edgesv.settings import FeatureSettings
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance
from edgesv.words.alignment import Lattice, chain_cost, loop_cost, spotting_costs

BANDS, CEPSTRA = 20, 12
FRAMES_PER_ROW = 2
FLOOR_SHARE = 1e-3
LEVEL_WEIGHT = 0.5
LIFTER = 0.7
TRIM_SHARE = 3e-3
WARP_COST, WORD_COST = 0.1, 1.0


class WordMatcher:
    def __init__(self, settings: FeatureSettings) -> None:
        position = np.linspace(0, BANDS + 1, settings.filters + 2)[1:-1]
        self._pooling = np.maximum(0, 1 - np.abs(position[:, None] - np.arange(1, BANDS + 1))).astype(np.float32)
        lifted = cosines(BANDS, CEPSTRA) * np.arange(1, CEPSTRA + 1) ** LIFTER
        self._cosines = np.column_stack([np.full(BANDS, LEVEL_WEIGHT), lifted]).astype(np.float32)

    def _pooled(self, bands: Floats) -> Floats:
        return np.asarray(bands[..., : len(self._pooling)] @ self._pooling)

    def _rows(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """The utterance's rows and its noise, both relative to the power of its louder speech."""
        frames = self._pooled(utterance.bands[: len(utterance.bands) // FRAMES_PER_ROW * FRAMES_PER_ROW])
        rows, noise = frames.reshape(-1, FRAMES_PER_ROW, BANDS).mean(axis=1), self._pooled(utterance.noise.power)
        power = np.maximum(rows - noise, 0).mean(axis=1) + 1e-30
        level = np.float32(np.mean(np.sqrt(power[power > 0.03 * power.max()])) ** 2)
        return rows / level, noise / level

    def take(self, utterance: Utterance) -> Floats:
        """What is stored of one take: log powers, less the noise and the silence at either end."""
        rows, noise = self._rows(utterance)
        clean = np.maximum(rows - noise, 0.05 * rows) + 1e-9
        power = np.maximum(rows - 2 * noise, 0).mean(axis=1)
        (spoken,) = (power >= TRIM_SHARE * power.max()).nonzero()
        return np.asarray(np.log(clean[spoken[0] : spoken[-1] + 1]), np.float16)

    def _features(self, rows: Floats) -> Floats:
        cepstra = np.log(rows + FLOOR_SHARE) @ self._cosines
        back, _, ahead = shifts(cepstra, 1)
        return np.concatenate([cepstra, ahead - back], axis=1)

    def _costs(self, utterance: Utterance, takes: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Distances from each row to every row of the takes, and to a pause."""
        rows, noise = self._rows(utterance)
        pause = np.zeros((2, BANDS), np.float32)
        known = np.concatenate([np.exp(np.concatenate(takes, dtype=np.float32)), pause]) + noise
        heard, stored = self._features(rows), self._features(known)
        squares = np.square(heard).sum(axis=1)[:, None] + np.square(stored).sum(axis=1) - 2 * heard @ stored.T
        distances = np.sqrt(np.maximum(squares, 0))
        return distances[:, :-2], distances[:, -1]

    def digit_shortfall(
        self, utterance: Utterance, takes: Sequence[tuple[int, Floats]], digits: Sequence[int]
    ) -> float:
        """How much worse `digits` fit than the best string of any digits, in typical mismatches of one row."""
        costs, pause_costs = self._costs(utterance, [take for _, take in takes])
        typical = costs.mean()
        costs, pause_costs = costs / typical, pause_costs / typical
        lengths = [len(take) for _, take in takes]
        columns = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
        chain = [(slot, at) for slot, digit in enumerate(digits) for at, (said, _) in enumerate(takes) if said == digit]
        expected = chain_cost(
            Lattice([lengths[at] for _, at in chain], WARP_COST),
            costs[:, np.concatenate([columns[at] for _, at in chain])],
            pause_costs,
            np.array([slot for slot, _ in chain]),
            WORD_COST,
        )
        return expected - loop_cost(Lattice(lengths, WARP_COST), costs, pause_costs, WORD_COST)

    def phrase_distances(self, utterance: Utterance, takes: Sequence[Floats]) -> Floats:
        """For each take, the distance of the closest stretch of the utterance: 1 is as far as chance."""
        costs, _ = self._costs(utterance, takes)
        by_take = np.split(costs.T, np.cumsum([len(take) for take in takes])[:-1])
        return spotting_costs([rows / (rows.mean(axis=0) + 1e-6) for rows in by_take], WARP_COST)
