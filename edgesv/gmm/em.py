"""Expectation-maximisation for the α-GMM."""

from collections.abc import Iterator

import numpy as np

from edgesv.gmm.alpha_gmm import AlphaGmm, moments
from edgesv.units import Floats

VARIANCE_FLOOR_SHARE = 0.01
CHUNK_FRAMES = 1024  # keeps a chunk's responsibilities in the cache


def em_steps(start: AlphaGmm, frames: Floats) -> Iterator[tuple[float, AlphaGmm]]:
    """Endless steps: the mean log density before each, and the model after it."""
    chunks = [moments(frames[at : at + CHUNK_FRAMES]) for at in range(0, len(frames), CHUNK_FRAMES)]
    floor = VARIANCE_FLOOR_SHARE * frames.var(axis=0, dtype=np.float64) + 1e-8
    model = start
    while True:
        sums, objective = np.zeros(model.matrix.shape), 0.0
        for chunk in chunks:
            shares, densities = model.explain(chunk)
            sums += shares @ chunk
            objective += float(densities.sum(dtype=np.float64))
        model = AlphaGmm.from_statistics(sums, floor, model.alpha)
        yield objective / len(frames), model


def fit_gmm(frames: Floats, components: int, alpha: float, iterations: int, rng: np.random.Generator) -> AlphaGmm:
    means = frames[rng.choice(len(frames), components, replace=len(frames) < components)]
    variances = np.tile(frames.var(axis=0, dtype=np.float64) + 1e-8, (components, 1))
    model = AlphaGmm(np.full(components, 1 / components), means, variances, alpha)
    steps = em_steps(model, frames)
    for _ in range(iterations):
        _, model = next(steps)
    return model
