"""The α-GMM: log p(x) = logsumexp_i(log w_i + g · log b_i(x)) / g, with g = (1 − α) / 2."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from edgesv.units import Arrays, Floats

# exp() of anything lower is subnormal in float32, which is slow and adds nothing.
LOWEST_EXPONENT = -60.0


def moments(frames: Floats) -> Floats:
    """[x, x², 1] for each frame: every log density is linear in it."""
    count, size = frames.shape
    expanded = np.ones((count, 2 * size + 1), np.float32)
    expanded[:, :size] = frames
    np.square(frames, out=expanded[:, size:-1])
    return expanded


def soften(logits: Floats) -> tuple[Floats, Floats]:
    """Softmax (in place) and logsumexp down the second-last axis, where components lie: NumPy reduces that fastest."""
    peak = logits.max(axis=-2, keepdims=True)
    logits -= peak
    np.maximum(logits, LOWEST_EXPONENT, out=logits)
    np.exp(logits, out=logits)
    total = logits.sum(axis=-2, keepdims=True)
    logits /= total
    return logits, (np.log(total) + peak)[..., 0, :]


@dataclass(frozen=True)
class AlphaGmm:
    """Diagonal Gaussians; α = −1 is the ordinary GMM. Densities of different α cannot be compared."""

    weights: Floats
    means: Floats
    variances: Floats
    alpha: float = -1.0

    @property
    def power(self) -> float:
        return (1 - self.alpha) / 2

    @cached_property
    def matrix(self) -> Floats:
        """The compiled model: row i times [x, x², 1] is log w_i + g · log b_i(x)."""
        linear = self.means / self.variances
        constant = (self.means * linear + np.log(2 * np.pi * self.variances)).sum(axis=1)
        bias = np.log(self.weights) / self.power - 0.5 * constant
        return np.asarray(self.power * np.hstack([linear, -0.5 / self.variances, bias[:, None]]), np.float32)

    def explain(self, expanded: Floats) -> tuple[Floats, Floats]:
        """Responsibilities (component × frame) and the log density of each frame of `moments(frames)`."""
        shares, total = soften(self.matrix @ expanded.T)
        return shares, total / self.power

    @classmethod
    def from_statistics(cls, sums: Floats, variance_floor: Floats | float, alpha: float) -> "AlphaGmm":
        """The M step, from each component's responsibility-weighted sum of [x, x², 1]."""
        size = sums.shape[1] // 2
        counts = sums[:, -1:] + 1e-6
        means = sums[:, :size] / counts
        variances = np.maximum(sums[:, size:-1] / counts - means**2, variance_floor)
        return cls(counts[:, 0] / counts.sum(), means, variances, alpha)

    @classmethod
    def pooled(cls, models: Sequence["AlphaGmm"]) -> "AlphaGmm":
        return cls(
            np.concatenate([model.weights for model in models]) / len(models),
            np.concatenate([model.means for model in models]),
            np.concatenate([model.variances for model in models]),
            models[0].alpha,
        )

    def to_arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name), np.float32) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "AlphaGmm":
        return cls(arrays["weights"], arrays["means"], arrays["variances"], float(arrays["alpha"]))
