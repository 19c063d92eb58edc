"""The back end's stages as a graph: scores, their normalisation and the calibration."""

from collections.abc import Sequence
from functools import reduce
from operator import add

from edgesv.decision import calibration as calibrating
from edgesv.features.listening import DB_PER_NAT
from edgesv.graph.builder import Value
from edgesv.graph.frames import NoiseInputs
from edgesv.graph.statistics import statistics
from edgesv.speaker import cosine
from edgesv.speaker.gmm_ubm import FEWEST_FRAMES, NO_MATCH, LikelihoodScorer
from edgesv.speaker.supervector import RELEVANCE_FRAMES, SupervectorExtractor
from edgesv.units import FRAMES_PER_S
from edgesv.vad.utterance import SNR_RANGE_DB

NOTHING_COUNTED = -100


def mixture_llrs(
    scorers: Sequence[cosine.CosineScorer | LikelihoodScorer],
    calibration: calibrating.Calibration,
    bands: Value,
    llrs: Value,
    noise: NoiseInputs,
) -> Value:
    excess = (bands.reduce("Mean", 0) / noise.power - 1).op("Max", 1e-9)
    snr_db = (excess.op("Log") * DB_PER_NAT).op("Clip", *SNR_RANGE_DB).reduce("Mean", 1)
    counted_s = llrs.above(0).sum(0) / FRAMES_PER_S
    inputs = [_scores(scorer, statistics(scorer, bands, llrs, noise), snr_db) for scorer in scorers]
    inputs += [
        snr_db.op("Clip", *calibrating.SNR_RANGE_DB),
        counted_s.op("Clip", *calibrating.SPEECH_RANGE_S).op("Log"),
    ]
    fused = reduce(add, (one * weight for one, weight in zip(inputs, calibration.weights, strict=True)))
    return counted_s.where(fused + calibration.bias, NOTHING_COUNTED).reshape(-1)


def _unit(row: Value) -> Value:
    return row / ((row * row).sum(1) + 1e-20).op("Sqrt")


def _supervector(extractor: SupervectorExtractor, sums: Value) -> Value:
    adapter, counts = extractor.adapter, sums[:, -1:]
    shifts = ((sums[:, :-1] - counts * adapter.ubm.means) / (counts + RELEVANCE_FRAMES) * adapter.scales).reshape(1, -1)
    centred = (
        _unit(shifts.op("Sign") * shifts.op("Abs").op("Pow", adapter.features.stream.shift_power)) - extractor.mean
    )
    nap = sums.graph.constant(extractor.nap)
    return _unit((centred - centred.op("Gemm", nap, transB=1) @ nap) * extractor.emphasis)


def _scores(scorer: cosine.CosineScorer | LikelihoodScorer, sums: Value, snr_db: Value) -> Value:
    if isinstance(scorer, LikelihoodScorer):
        return sums[1:].above(FEWEST_FRAMES - 1).where(sums[:1] / sums[1:].op("Max", 1), NO_MATCH)
    assert isinstance(scorer.extractor, SupervectorExtractor)
    vector, normaliser = _supervector(scorer.extractor, sums), scorer.normaliser
    quiet = ((snr_db - cosine.NOISY_DB) / (cosine.QUIET_DB - cosine.NOISY_DB)).op("Clip", 0, 1)
    nearest = (vector @ normaliser.cohort.T).op("TopK", sums.graph.ints(normaliser.neighbours), outputs=2)
    gaps = nearest - (mean := nearest.reduce("Mean", 1))
    offset = mean + (gaps * gaps).reduce("Mean", 1).op("Sqrt") * normaliser.spreads
    in_quiet, in_noise = (vector @ scorer.prints[at::2].T - scorer.cohort_offsets[at::2] / 2 for at in (0, 1))
    return quiet * (in_quiet - in_noise) + in_noise - offset / 2
