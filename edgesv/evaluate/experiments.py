"""The papers' experiments: features × α × training in coloured noise × the max rule, at each SNR."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from edgesv.augment.augmenter import Augmenter
from edgesv.enrolment.voiceprints import make_voiceprint
from edgesv.evaluate.metrics import ErrorCurve, Trials
from edgesv.evaluate.protocol import Condition, Protocol
from edgesv.evaluate.trials import enrolment_pieces, heard_test
from edgesv.parallel import Progress, in_parallel
from edgesv.settings import MixtureSettings
from edgesv.speaker.gmm_ubm import LikelihoodModel, LikelihoodScorer, mean_ratios, ratio_sums
from edgesv.speaker.scorer import Session
from edgesv.store.bundle import Bundle
from edgesv.train.mixtures import train_likelihood
from edgesv.train.speakers import Speakers
from edgesv.units import Floats
from edgesv.vad.utterance import Utterance

ALPHAS = (-1, -4, -6, -8)


@dataclass(frozen=True)
class Row:
    settings: MixtureSettings
    eer_percent: dict[str, float]  # by condition
    frames_counted_percent: dict[str, float]


def _scorers(bundle: Bundle, speakers: Speakers, protocol: Protocol, progress: Progress) -> list[LikelihoodScorer]:
    augmenter = Augmenter(bundle.background.frame_processor, bundle.background.detector)
    variants = product((False, True), (False, True), ALPHAS)
    settings = [replace(bundle.profile.mixture, coloured_noise=c, hurst=h, alpha=a) for c, h, a in variants]
    models: list[LikelihoodModel] = [train_likelihood(augmenter, one, speakers) for one in settings]

    def prints_of(files: list[Path]) -> list[Floats]:
        pieces = enrolment_pieces(bundle, files)
        return [make_voiceprint(augmenter, [model], None, pieces)["mixture"] for model in models]

    prints = list(in_parallel(prints_of, list(protocol.models.values()), "Enrolling", progress))
    return [model.scorer([[Session(person[at], 0)] for person in prints]) for at, model in enumerate(models)]


def run_experiments(
    bundle: Bundle, speakers: Speakers, protocol: Protocol, conditions: Sequence[Condition], progress: Progress
) -> Iterator[Row]:
    """`bundle` is of the `paper` profile. All variants hear the same utterances."""
    scorers, names = _scorers(bundle, speakers, protocol, progress), list(protocol.models)

    def run(index: int) -> tuple[Floats, Floats]:
        """Scores by scorer, max rule, condition and person; and the share of frames that count for the speaker."""
        scores = np.full((len(scorers), 2, len(conditions), len(names)), -np.inf, np.float32)
        shares = np.zeros(scores.shape[:3])
        frames, heard = heard_test(bundle, protocol, index, conditions, speakers.seed, None)
        for (at, scorer), (column, utterances) in product(enumerate(scorers), enumerate(heard)):
            if utterances:
                ratios, beats_noise = scorer.frame_ratios(Utterance.joined(utterances))
                for rule, counts in enumerate((np.ones_like(beats_noise), beats_noise)):
                    scores[at, rule, column] = mean_ratios(ratio_sums(ratios, counts))
                    shares[at, rule, column] = min(1, counts[names.index(protocol.tests[index].speaker)].sum() / frames)
        return scores, shares

    found = list(in_parallel(run, range(len(protocol.tests)), "Testing", progress))
    scores, shares = np.stack([one[0] for one in found], axis=3), np.mean([one[1] for one in found], axis=0)
    is_target = np.array([name == test.speaker for test in protocol.tests for name in names])
    labels = [condition.label for condition in conditions]
    for (at, scorer), rule in product(enumerate(scorers), (0, 1)):
        curves = (ErrorCurve(Trials(one.ravel(), is_target, np.zeros(len(is_target), int))) for one in scores[at, rule])
        yield Row(
            replace(scorer.model.settings, max_rule=bool(rule)),
            {label: curve.figures(0)["eer_percent"] for label, curve in zip(labels, curves, strict=True)},
            dict(zip(labels, (100 * shares[at, rule]).tolist(), strict=True)),
        )
