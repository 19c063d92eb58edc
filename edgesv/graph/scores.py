"""The mixture scorers as graphs, from the same compiled matrices. Frames that do not count are weighted by zero."""

from edgesv.features import voice
from edgesv.features.listening import DB_PER_NAT
from edgesv.graph.builder import Value
from edgesv.graph.frames import NoiseInputs, moments
from edgesv.speaker import cosine
from edgesv.speaker.gmm_ubm import FEWEST_FRAMES, NO_MATCH, LikelihoodScorer
from edgesv.speaker.mixture import Mixture
from edgesv.speaker.scorer import Scorer
from edgesv.speaker.supervector import RELEVANCE_FRAMES, SupervectorModel
from edgesv.vad.max_rule import SILENCE_LLR
from edgesv.vad.utterance import SNR_RANGE_DB


def scores(mixture: Mixture, scorer: Scorer, bands: Value, llrs: Value, noise: NoiseInputs) -> Value:
    if isinstance(scorer, LikelihoodScorer):
        return _likelihood_scores(scorer, bands, llrs, noise)
    assert isinstance(scorer, cosine.VectorScorer)
    assert isinstance(mixture, SupervectorModel)
    counted = llrs[:, :1].above(0)
    vector = _supervector(mixture, bands, counted, noise)
    return counted.sum(0).where(_vector_scores(scorer, vector, bands, noise), NO_MATCH).reshape(-1)


def _shifts(rows: Value, reach: int) -> list[Value]:
    padded = rows.op("Pad", rows.graph.ints(reach, 0, reach, 0), mode="edge")
    return [padded[at : at - 2 * reach or None] for at in range(2 * reach + 1)]


def _unit(row: Value) -> Value:
    return row / ((row * row).sum(1) + 1e-20).op("Sqrt")


def _voice_features(features: voice.VoiceFeatures, bands: Value, counted: Value, noise: NoiseInputs) -> Value:
    shares = (counted / counted.sum(0).op("Max", 1)).transposed()
    earlier, _, later = _shifts(bands, 1)
    clean = bands * (noise.power * -3 / (earlier + bands + later) + 1).op("Max", voice.LOWEST_GAIN)
    mel = clean[:, : features.filters]
    cepstra = (mel / ((shares @ mel).reduce("Mean", 1) + 1e-30)).op("Pow", voice.COMPRESSION) @ features.cosines
    far_back, back, now, ahead, far_ahead = _shifts(cepstra, 2)
    columns = [
        now - shares @ now * voice.MEAN_SHARE,
        ((far_ahead - far_back) * 2 + ahead - back)[:, : voice.DELTAS],
        (far_ahead + far_back - now * 2)[:, : voice.ACCELERATIONS],
    ]
    if features.slopes.size:
        columns.append(clean[:, features.filters :].op("Log") @ features.slopes)
    return bands.graph.concat(columns, axis=1)


def _supervector(model: SupervectorModel, bands: Value, counted: Value, noise: NoiseInputs) -> Value:
    adapter = model.adapter
    frames = _voice_features(adapter.features, bands, counted, noise)
    shares = ((moments(frames) @ adapter.ubm.matrix.T).op("Softmax", axis=1) * counted).transposed()
    counts = shares.sum(1)
    shifts = (shares @ frames - counts * adapter.ubm.means) / (counts + RELEVANCE_FRAMES) * adapter.scales
    centred, nap = _unit(shifts.reshape(1, -1)) - model.mean, bands.graph.constant(model.nap)
    return _unit(centred - centred.op("Gemm", nap, transB=1) @ nap)


def _vector_scores(scorer: cosine.VectorScorer, vector: Value, bands: Value, noise: NoiseInputs) -> Value:
    graph = vector.graph
    excess = (bands.reduce("Mean", 0) / noise.power - 1).op("Max", 1e-9)
    snr_db = (excess.op("Log") * DB_PER_NAT).op("Clip", *SNR_RANGE_DB).reduce("Mean", 1)
    quiet = ((snr_db - cosine.NOISY_DB) / (cosine.QUIET_DB - cosine.NOISY_DB)).op("Clip", 0, 1)
    nearest = (vector @ scorer.cohort.vectors.T).op("TopK", graph.ints(scorer.cohort.neighbours), outputs=2)
    gaps = nearest - (mean := nearest.reduce("Mean", 1))
    cohort_offset = mean + (gaps * gaps).reduce("Mean", 1).op("Sqrt") * scorer.cohort.spreads
    in_quiet, in_noise = (vector @ scorer.prints[:, at].T - scorer.cohort_offset[:, at] / 2 for at in (0, 1))
    return quiet * (in_quiet - in_noise) + in_noise - cohort_offset / 2


def _likelihood_scores(scorer: LikelihoodScorer, bands: Value, llrs: Value, noise: NoiseInputs) -> Value:
    model, (models, components, size) = scorer.model, scorer.matrix.shape
    frames, columns = bands.op("Log") @ model.features.projection, model.features.listening_columns
    logits = (moments(frames) @ scorer.matrix.reshape(-1, size).T).reshape(-1, models, components)
    densities = logits.reduce("LogSumExp", 2).reshape(-1, models) / model.ubm.power
    ubm, people = densities[:, :1], densities[:, 1:]
    counts = llrs[:, :1].above(SILENCE_LLR)
    if model.settings.max_rule:
        noise_logits = noise.logits(frames - noise.centre[columns], columns, model.ubm.power)
        counts = counts * people.above(noise_logits.reduce("LogSumExp", 1) / model.ubm.power)
    means = ((people - ubm) * counts).sum(0) / counts.sum(0).op("Max", 1)
    return counts.sum(0).above(FEWEST_FRAMES - 1).where(means, NO_MATCH).reshape(-1)
