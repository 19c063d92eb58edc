"""Make cosines comparable between voices: take out what rooms and microphones do, and how common a voice is."""

from dataclasses import dataclass

import numpy as np

from edgesv.speaker.byte_matrix import Matrix
from edgesv.units import Arrays, Floats


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True) + 1e-20))


@dataclass(frozen=True)
class Whitener:
    centre: Floats
    matrix: Matrix

    def __call__(self, vectors: Floats) -> Floats:
        return np.asarray((vectors - self.centre) @ self.matrix)


@dataclass(frozen=True)
class Normaliser:
    """Adaptive S-norm against a `cohort` of other people at many doors, after `wccn` if there is one.

    Each of `probes` measures how far a voice lies from some part of the cohort.
    """

    cohort: Matrix
    neighbours: int
    spreads: float
    wccn: Whitener | None = None
    probes: tuple[Whitener, ...] = ()

    def projected(self, vectors: Floats) -> Floats:
        return unit(self.wccn(vectors)) if self.wccn else vectors

    def cohort_offsets(self, projected: Floats) -> Floats:
        """The cosine that the most similar strangers reach against each voice."""
        if not len(self.cohort):
            return np.zeros(projected.shape[:-1], np.float32)
        nearest = np.partition(projected @ self.cohort.T, -self.neighbours)[..., -self.neighbours :]
        return np.asarray(nearest.mean(axis=-1) + self.spreads * nearest.std(axis=-1))

    def novelty(self, vectors: Floats) -> list[Floats]:
        return [np.log(np.linalg.norm(probe(vectors), axis=-1)) for probe in self.probes]

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {
            "cohort": np.asarray(self.cohort),
            "neighbours": np.array(self.neighbours),
            "spreads": np.array(self.spreads),
        }
        for number, whitener in enumerate([self.wccn, *self.probes]):
            if whitener:
                arrays |= {f"centre_{number}": whitener.centre, f"whitener_{number}": np.asarray(whitener.matrix)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Normaliser":
        numbers = sorted(int(name.removeprefix("whitener_")) for name in arrays if name.startswith("whitener_"))
        whiteners = {number: Whitener(arrays[f"centre_{number}"], arrays[f"whitener_{number}"]) for number in numbers}
        wccn = whiteners.pop(0, None)
        return cls(arrays["cohort"], int(arrays["neighbours"]), float(arrays["spreads"]), wccn, (*whiteners.values(),))
