"""The ONNX engine. It runs the exported graph in two halves, since statistics are wanted far less often than frames."""

from typing import Any

import numpy as np

from edgesv.graph.builder import Graph
from edgesv.graph.frames import NoiseInputs, hear, noise_feed
from edgesv.graph.statistics import statistics
from edgesv.settings import FeatureSettings
from edgesv.speaker.cosine import CosineScorer
from edgesv.speaker.gmm_ubm import LikelihoodScorer
from edgesv.speaker.runtime import open_session
from edgesv.units import Floats
from edgesv.vad.frame_processor import FrameProcessor, Frames
from edgesv.vad.max_rule import MaxRule, SpeechDetector
from edgesv.vad.utterance import Utterance


class OnnxFrameProcessor(FrameProcessor):
    def __init__(self, settings: FeatureSettings, detector: SpeechDetector) -> None:
        super().__init__(settings)
        graph = Graph()
        samples, before = graph.input("samples", ["samples"]), graph.input("before", ["lag", self.listening.count])
        results = hear(self, detector, samples, before, NoiseInputs.of(graph, self))
        outputs = {name: (value, ["frames", name]) for name, value in zip(Frames._fields, results, strict=True)}
        self._session = open_session(graph.model(outputs).SerializeToString())

    def hear(self, samples: Floats, before: Floats | None, rule: MaxRule) -> Frames:
        earlier = np.zeros((0, self.listening.count), np.float32) if before is None else before
        bands, features, llrs = self._session.run(
            None, {"samples": samples, "before": earlier, **noise_feed(rule.noise)}
        )
        return Frames(bands, features, llrs[:, 0])


class OnnxScorer:
    """`scorer`, with its statistics gathered by the graph."""

    def __init__(self, frame_processor: FrameProcessor, scorer: CosineScorer | LikelihoodScorer) -> None:
        graph = Graph()
        bands, llrs = (
            graph.input("bands", ["frames", frame_processor.front_end.band_count]),
            graph.input("llrs", ["frames", 1]),
        )
        sums = statistics(scorer, bands, llrs, NoiseInputs.of(graph, frame_processor))
        self._session = open_session(graph.model({"sums": (sums, ["rows", "columns"])}).SerializeToString())
        self._scorer = scorer

    def statistics(self, utterance: Utterance) -> Floats:
        feed = {"bands": utterance.bands, "llrs": utterance.llrs[:, None], **noise_feed(utterance.noise)}
        return np.asarray(self._session.run(None, feed)[0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._scorer, name)
