"""How much higher strangers score at this door than at an easy one, judged from the voiceprints alone.

A shared microphone, room or language moves every voice the same way. That shows in how far each voiceprint lies from
the cohort, in how alike its own pieces are, and in how alike the household's voices are.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from edgesv.units import Floats

MEDIAN_OFFSET = 0.0  # offsets are fitted from the median of the simulated doors


class DoorModel(Struct, frozen=True):
    """For households of `people` or more. The fewer they are, the more `bias` allows for what is not known."""

    people: int
    cue_weights: list[float]
    pair_weight: float
    bias: float
    least: float  # no door is easier than the easiest that were simulated
    pair_ceiling: float  # relatives may be far more alike than strangers are
    leeway: float  # how far one person's own estimate may exceed the household's by chance

    def offset(self, cues: Floats, pair_llrs: Floats) -> float:
        return max(
            self.least,
            float(household_cues(cues, pair_llrs, self.pair_ceiling) @ [*self.cue_weights, self.pair_weight])
            + self.bias,
        )


def household_cues(cues: Floats, pair_llrs: Floats, pair_ceiling: float) -> Floats:
    """The mean of each cue, and of the LLRs between people's voiceprints."""
    capped = np.minimum(pair_llrs, pair_ceiling)
    return np.append(cues.mean(axis=0), (capped.sum() - capped.trace()) / max(1, capped.size - len(capped)))


def door_offsets(models: Sequence[DoorModel], cues: Floats, pair_llrs: Floats) -> Floats:
    """One a person: the household's, or their own if they stand out from it, as by speaking another language."""
    model = [model for model in models if model.people <= len(cues)][-1]
    # One voiceprint cannot show how alike the voices around it are, so its door counts as no easier than the median.
    shared = max(model.offset(cues, pair_llrs), MEDIAN_OFFSET if len(cues) == 1 else -np.inf)
    own = cues @ models[0].cue_weights + models[0].bias
    return np.asarray(np.maximum(shared, own - model.leeway))


class SiteOffset(Struct, frozen=True):
    """What recordings of strangers at this door showed. Only many different voices can have `lowered` the estimate."""

    least: float
    lowered: float = 0

    def applied(self, estimates: Floats) -> Floats:
        return np.asarray(np.maximum(estimates - self.lowered, self.least))
