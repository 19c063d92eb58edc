"""The ONNX engine. It runs the exported graph in two halves, since scores are wanted far less often than frames."""

import numpy as np

from edgesv.graph.builder import Graph
from edgesv.graph.frames import NoiseInputs, hear, noise_feed
from edgesv.graph.scores import scores
from edgesv.settings import FeatureSettings
from edgesv.speaker.mixture import Mixture
from edgesv.speaker.runtime import open_session
from edgesv.speaker.scorer import Scorer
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
        return Frames(*self._session.run(None, {"samples": samples, "before": earlier, **noise_feed(rule.noise)}))


class OnnxScorer:
    def __init__(self, frame_processor: FrameProcessor, mixture: Mixture, scorer: Scorer) -> None:
        graph = Graph()
        bands = graph.input("bands", ["frames", frame_processor.front_end.band_count])
        result = scores(
            mixture,
            scorer,
            bands,
            graph.input("llrs", ["frames", 2]),
            NoiseInputs.of(graph, frame_processor),
        )
        self._session = open_session(graph.model({"scores": (result, ["people"])}).SerializeToString())

    def scores(self, utterance: Utterance) -> Floats:
        feed = {"bands": utterance.bands, "llrs": utterance.llrs, **noise_feed(utterance.noise)}
        return np.asarray(self._session.run(None, feed)[0])
