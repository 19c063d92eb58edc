"""The frame processor as a graph: samples to bands, listening features and the max rule's log-likelihood ratios."""

from dataclasses import dataclass

import numpy as np

from edgesv.features.frontend import POWER_FLOOR, Tap
from edgesv.features.listening import CHANGING, LAG_FRAMES, SILENT_LEVEL
from edgesv.graph.builder import Graph, Value
from edgesv.units import HOP_SAMPLES, Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import LLR_LIMIT, SILENCE_LLR, SpeechDetector
from edgesv.vad.noise_model import NoiseModel


def moments(frames: Value) -> Value:
    return frames.graph.concat([frames, frames * frames, frames[:, :1] * 0 + 1], axis=1)


@dataclass(frozen=True)
class NoiseInputs:
    centre: Value
    weights: Value
    means: Value
    variances: Value
    power: Value

    @classmethod
    def of(cls, graph: Graph, frame_processor: FrameProcessor) -> "NoiseInputs":
        size, components = frame_processor.listening.count, "noise_components"
        return cls(
            graph.input("noise_centre", [size]),
            graph.input("noise_weights", [components]),
            graph.input("noise_means", [components, size]),
            graph.input("noise_variances", [components, size]),
            graph.input("noise_power", [frame_processor.front_end.band_count]),
        )

    def logits(self, centred: Value, columns: slice = slice(None), power: float = 1) -> Value:
        """Frame × component: log w + g · log b, of features less the centre."""
        means, variances = self.means[:, columns], self.variances[:, columns]
        gaps = centred.op("Unsqueeze", centred.graph.ints(1)) - means
        terms = gaps * gaps / variances + (variances * (2 * np.pi)).op("Log")
        return terms.sum(2).reshape(0, -1) * (-power / 2) + self.weights.op("Log")


def noise_feed(noise: NoiseModel) -> dict[str, Floats]:
    return {f"noise_{name}": np.asarray(array, np.float32) for name, array in noise.to_arrays().items() if array.ndim}


def _tap_bands(samples: Value, tap: Tap) -> Value:
    """The windowed DFT is one strided convolution: onnxruntime's own DFT operator is much slower."""
    spectrum = np.fft.rfft(np.diag(tap.window.astype(float)), tap.fft_size, norm="ortho").T
    kernels = np.concatenate([spectrum.real, spectrum.imag])[:, None]
    signal = (samples[1:] - samples[:-1] * tap.pre_emphasis)[tap.offset_samples : -tap.offset_samples or None]
    parts = signal.reshape(1, 1, -1).op("Conv", kernels, strides=[HOP_SAMPLES]).reshape(len(kernels), -1).transposed()
    return (parts * parts) @ np.concatenate([tap.bank, tap.bank])


def hear(
    frame_processor: FrameProcessor, detector: SpeechDetector, samples: Value, before: Value, noise: NoiseInputs
) -> tuple[Value, Value, Value]:
    """As `FrameProcessor.hear`. At the start of a stream, `before` has no rows."""
    graph = samples.graph
    centred = samples - samples.reduce("Mean", 0)
    bands = graph.concat([_tap_bands(centred, tap) for tap in frame_processor.front_end.taps], axis=1) + POWER_FLOOR
    static = bands.op("Log") @ frame_processor.listening.projection
    now = static[:, :CHANGING]
    lagged = graph.concat([*[now[:1]] * LAG_FRAMES, before[:, :CHANGING], now])[:-LAG_FRAMES]
    lagged = lagged.op("Slice", now.op("Shape", end=1).op("Neg"), graph.ints(2**31), graph.ints(0))
    features = graph.concat([static, now - lagged], axis=1)
    relative = features - noise.centre
    speech = (moments(relative) @ detector.speech.matrix.T).reduce("Max", 1)
    llrs = speech - noise.logits(relative).reduce("Max", 1)
    audible = now[:, :1].op("Min", lagged[:, :1]).above(SILENT_LEVEL)
    return bands, features, audible.where(llrs.op("Clip", -LLR_LIMIT, LLR_LIMIT), SILENCE_LLR)
