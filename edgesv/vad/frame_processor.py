"""Samples in, each frame's bands, features and max-rule log-likelihood ratio out."""

from typing import NamedTuple

from edgesv.features.frontend import FrontEnd
from edgesv.features.listening import ListeningFeatures
from edgesv.settings import FeatureSettings
from edgesv.units import Floats
from edgesv.vad.max_rule import MaxRule


class Frames(NamedTuple):
    bands: Floats
    features: Floats
    llrs: Floats


class FrameProcessor:
    """The NumPy engine for the work that is done on every frame. It keeps no state."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.settings, self.front_end = settings, FrontEnd(settings)
        self.listening = ListeningFeatures(self.front_end)

    def measure(self, samples: Floats, before: Floats | None = None) -> tuple[Floats, Floats]:
        """Bands and listening features. Taking off the mean removes a microphone's DC offset."""
        bands = self.front_end.bands(samples - samples.sum(dtype=float).item() / len(samples))
        return bands, self.listening.of(bands, before)

    def hear(self, samples: Floats, before: Floats | None, rule: MaxRule) -> Frames:
        bands, features = self.measure(samples, before)
        return Frames(bands, features, rule.llrs(features))
