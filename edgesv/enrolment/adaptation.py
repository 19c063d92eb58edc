"""Let a voiceprint follow its owner, from answers that opened the door with room to spare. It keeps no audio."""

from dataclasses import replace

import numpy as np

from edgesv.decision.evidence import Evidence
from edgesv.speaker.cosine import CosineScorer
from edgesv.store.bundle import Bundle
from edgesv.store.people import Model
from edgesv.store.voices import mixture_name, stored

SPARE_NATS = 1.5
REMEMBERED_ANSWERS = 30


def learnt_from(bundle: Bundle, name: str, answer: Evidence) -> Model | None:
    """The person's `learnt` model with this answer in it; None if the answer is not sure enough.

    It is judged against the enrolment alone, so no chain of answers can lead the print away to another voice.
    """
    voice, backend = bundle.voices[name], bundle.backend
    anchor = replace(bundle, voices={name: replace(voice, learnt={}, learnt_answers=0)})
    threshold = backend.thresholds(backend.pair_rate)[backend.names.index(name)]
    if not anchor.backend.llrs(answer)[0] >= threshold + SPARE_NATS:
        return None
    extractors = {
        mixture_name(number): scorer.extractor if isinstance(scorer, CosineScorer) else None
        for number, scorer in enumerate(bundle.mixture_scorers)
    } | ({"confirm": bundle.confirm_model} if bundle.confirm_model else {})
    answers = min(voice.learnt_answers + 1, REMEMBERED_ANSWERS)
    means = {
        model: ((answers - 1) * voice.learnt.get(model, 0) + extractor.vector(statistics)) / answers
        for (model, extractor), statistics in zip(extractors.items(), answer.statistics, strict=True)
        if extractor
    }
    return stored(
        "learnt", {model: mean.astype(np.float16) for model, mean in means.items()}, 0, bundle.site, answers=answers
    )
