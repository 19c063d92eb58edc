"""The mixtures' statistics as graphs, from the same compiled matrices. Frames that do not count weigh nothing."""

from functools import reduce
from operator import add

from edgesv.features import voice
from edgesv.graph.builder import Value
from edgesv.graph.frames import NoiseInputs, moments
from edgesv.speaker.cosine import CosineScorer
from edgesv.speaker.gmm_ubm import LikelihoodScorer
from edgesv.speaker.supervector import SupervectorExtractor
from edgesv.vad.max_rule import SILENCE_LLR


def statistics(scorer: CosineScorer | LikelihoodScorer, bands: Value, llrs: Value, noise: NoiseInputs) -> Value:
    if isinstance(scorer, LikelihoodScorer):
        return _ratio_sums(scorer, bands, llrs, noise)
    assert isinstance(scorer.extractor, SupervectorExtractor)
    adapter = scorer.extractor.adapter
    counted = llrs.above(0 if adapter.features.max_rule else SILENCE_LLR)
    frames = _voice_features(adapter.features, bands, counted, noise)
    shares = ((moments(frames) @ adapter.ubm.matrix.T).op("Softmax", axis=1) * counted).transposed()
    return bands.graph.concat([shares @ frames, shares.sum(1)], axis=1)


def _shifts(rows: Value, reach: int) -> list[Value]:
    padded = rows.op("Pad", rows.graph.ints(reach, 0, reach, 0), mode="edge")
    return [padded[at : at - 2 * reach or None] for at in range(2 * reach + 1)]


def _voice_features(features: voice.VoiceFeatures, bands: Value, counted: Value, noise: NoiseInputs) -> Value:
    stream, reach = features.stream, features.stream.reach_frames
    shares = (counted / counted.sum(0).op("Max", 1)).transposed()
    earlier, _, later = _shifts(bands, 1)
    clean = bands * (noise.power * -3 / (earlier + bands + later) + 1).op("Max", stream.lowest_gain)
    mel = clean[:, : features.filters]
    level = shares @ mel if stream.flattened else (shares @ mel).reduce("Mean", 1)
    around = _shifts((mel / (level + 1e-30)).op("Pow", stream.compression) @ features.cosines, reach)
    deltas = reduce(add, ((around[reach + step] - around[reach - step]) * step for step in range(1, reach + 1)))
    now = around[reach]
    columns = [
        now - shares @ now * stream.mean_share,
        deltas[:, : voice.DELTAS],
        (around[0] + around[-1] - now * 2)[:, : voice.ACCELERATIONS],
    ]
    if features.slopes.size:
        columns.append(clean[:, features.filters :].op("Log") @ features.slopes)
    return bands.graph.concat(columns, axis=1)


def _ratio_sums(scorer: LikelihoodScorer, bands: Value, llrs: Value, noise: NoiseInputs) -> Value:
    model, (models, components, size) = scorer.model, scorer.matrix.shape
    frames, columns = bands.op("Log") @ model.features.projection, model.features.listening_columns
    logits = (moments(frames) @ scorer.matrix.reshape(-1, size).T).reshape(-1, models, components)
    densities = logits.reduce("LogSumExp", 2).reshape(-1, models) / model.ubm.power
    ubm, people = densities[:, :1], densities[:, 1:]
    noise_logits = noise.logits(frames - noise.centre[columns], columns, model.ubm.power)
    beats_noise = people.above(noise_logits.reduce("LogSumExp", 1) / model.ubm.power)
    counts = llrs.above(SILENCE_LLR) * beats_noise.op("Max", float(not model.settings.max_rule))
    return bands.graph.concat([((people - ubm) * counts).sum(0), counts.sum(0)])
