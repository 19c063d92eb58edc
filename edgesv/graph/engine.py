"""The ONNX engine. It runs the exported graph in two halves, since scores are wanted far less often than frames."""

import numpy as np

from edgesv.graph.builder import Graph
from edgesv.graph.frames import NoiseInputs, hear, noise_feed
from edgesv.graph.scores import scores
from edgesv.models.background import Background
from edgesv.models.detector import MaxRule
from edgesv.models.ear import Ear, Frames
from edgesv.models.runtime import open_session
from edgesv.models.scorer import Scorer
from edgesv.models.utterance import Utterance
from edgesv.units import Floats


class OnnxEar(Ear):
    def __init__(self, background: Background) -> None:
        super().__init__(background.features)
        graph = Graph()
        samples, before = graph.input("samples", ["samples"]), graph.input("before", ["lag", self.listening.count])
        results = hear(background, samples, before, NoiseInputs.of(graph, self))
        outputs = {name: (value, ["frames", name]) for name, value in zip(Frames._fields, results, strict=True)}
        self._session = open_session(graph.model(outputs).SerializeToString())

    def hear(self, samples: Floats, before: Floats | None, rule: MaxRule) -> Frames:
        earlier = np.zeros((0, self.listening.count), np.float32) if before is None else before
        return Frames(*self._session.run(None, {"samples": samples, "before": earlier, **noise_feed(rule.noise)}))


class OnnxScorer:
    def __init__(self, background: Background, scorer: Scorer) -> None:
        graph = Graph()
        bands = graph.input("bands", ["frames", background.ear.front_end.band_count])
        result = scores(
            background, scorer, bands, graph.input("margins", ["frames", 2]), NoiseInputs.of(graph, background.ear)
        )
        self._session = open_session(graph.model({"scores": (result, ["people"])}).SerializeToString())

    def scores(self, utterance: Utterance) -> Floats:
        feed = {"bands": utterance.bands, "margins": utterance.margins, **noise_feed(utterance.noise)}
        return np.asarray(self._session.run(None, feed)[0])
