"""Learn to tell from a household's voiceprints how high strangers score at its door."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from edgesv.decision.door_offset import DoorModel, door_offsets, household_cues
from edgesv.units import Floats, Ints

HOUSEHOLDS = (1, 2, 5)
RARER_PER_NAT = 1.2  # in the tail, each nat makes a stranger about e^this times rarer
EASIEST_SHARE, CHANCE_SHARE, RAREST_PAIRS = 0.1, 0.02, 0.002


@dataclass(frozen=True)
class DoorVoices:
    """Everyone enrolled at one simulated door."""

    cues: Floats
    pair_llrs: Floats

    def households(self, people: int) -> list[Ints]:
        everyone = np.arange(len(self.cues))
        return np.array_split(everyone, max(1, len(everyone) // people))

    def of(self, members: Ints) -> tuple[Floats, Floats]:
        return self.cues[members], self.pair_llrs[np.ix_(members, members)]


def household_offsets(models: Sequence[DoorModel], voices: DoorVoices, people: int = HOUSEHOLDS[-1]) -> Floats:
    """Each person's offset, when they live in households of `people`."""
    homes = voices.households(people)
    return np.concatenate([door_offsets(models, *voices.of(home)) for home in homes])


def _fit_one(
    doors: Sequence[DoorVoices], levels: Floats, people: int, pair_ceiling: float, evenness: float
) -> DoorModel:
    """The lowest offsets on average, against the square of each door's false-accept rate: no door may be far off."""
    homes = [(at, door, home) for at, door in enumerate(doors) for home in door.households(people)]
    door_of = np.array([at for at, _, _ in homes])
    cues = np.array([household_cues(*door.of(home), pair_ceiling) for _, door, home in homes])
    wanted = levels[door_of]
    centre, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-9
    rows, counts = np.column_stack([(cues - centre) / spread, np.ones(len(cues))]), np.bincount(door_of)

    varies = np.append(cues.std(axis=0) > 0, False)

    def loss(weights: Floats) -> float:
        rates = np.bincount(door_of, np.exp(np.minimum(RARER_PER_NAT * (wanted - rows @ weights), 50))) / counts
        penalty = np.square(weights).sum() / len(doors) + evenness * weights[varies].var() if varies.any() else 0
        return float(np.log(np.mean(rates**2)) / 2 + penalty)

    # The bias cancels in that loss, so it is set afterwards. No cue may lower the threshold for an unlike voice.
    weights = minimize(loss, np.zeros(rows.shape[1]), bounds=[(0, None if one else 0) for one in varies]).x.copy()
    rates = np.bincount(door_of, np.exp(RARER_PER_NAT * (wanted - rows @ weights))) / counts
    weights[-1] = np.log(np.mean(rates**2)) / (2 * RARER_PER_NAT)
    plain = weights[:-1] / spread
    least = float(np.quantile(rows @ weights, EASIEST_SHARE))
    return DoorModel(
        people, plain[:-1].tolist(), float(plain[-1]), float(weights[-1] - plain @ centre), least, pair_ceiling, 0
    )


def fit_door_models(doors: Sequence[DoorVoices], levels: Floats, evenness: float) -> list[DoorModel]:
    """`levels` are how high strangers scored at each door. `evenness` draws the cues' weights together."""
    pairs = np.concatenate([door.pair_llrs[np.triu_indices(len(door.cues), 1)] for door in doors])
    alone, *others = (
        _fit_one(doors, levels, people, float(np.quantile(pairs, 1 - RAREST_PAIRS)), evenness) for people in HOUSEHOLDS
    )

    def with_leeway(model: DoorModel) -> DoorModel:
        excess = [
            door.cues[home] @ alone.cue_weights + alone.bias - model.offset(*door.of(home))
            for door in doors
            for home in door.households(model.people)
        ]
        return replace(model, leeway=max(0.0, float(np.quantile(np.concatenate(excess), 1 - CHANCE_SHARE))))

    return [alone, *map(with_leeway, others)]
