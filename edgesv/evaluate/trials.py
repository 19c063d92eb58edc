"""Run a protocol through the door's own pipeline."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from edgesv.audio.files import read_audio
from edgesv.enrolment.speech import find_speech, speech_pieces
from edgesv.enrolment.voiceprints import voiceprint_for
from edgesv.errors import EnrolmentError
from edgesv.evaluate.metrics import ErrorCurve, Trials, cllr
from edgesv.evaluate.protocol import Condition, Protocol
from edgesv.parallel import Progress, in_parallel
from edgesv.store.bundle import Bundle
from edgesv.store.voices import Voice
from edgesv.train.sampling import seeded
from edgesv.units import HOP_SAMPLES, RATE_HZ, Floats
from edgesv.vad.utterance import Utterance

WORST_SPEAKERS = 5


@dataclass(frozen=True)
class Result:
    label: str
    trials: Trials
    summary: dict[str, Any]
    pairs: list[tuple[str, str]]  # each trial's model and test


def enrolment_pieces(bundle: Bundle, files: Sequence[Path]) -> list[Floats]:
    if not (utterances := [one for _, one in find_speech(bundle, ((str(file), read_audio(file)) for file in files))]):
        raise EnrolmentError(f"{files[0]}: no speech found to enrol")
    return speech_pieces(utterances)


def scenes_of(
    protocol: Protocol, index: int, conditions: Sequence[Condition], seed: int, longest_s: float | None
) -> tuple[Floats, list[Floats]]:
    """A test recording, and its scene in each condition."""
    speech = read_audio(protocol.tests[index].file)[: round(longest_s * RATE_HZ) if longest_s else None]
    return speech, [condition.scene(speech, index, seeded(seed, index)) for condition in conditions]


def heard_test(
    bundle: Bundle, protocol: Protocol, index: int, conditions: Sequence[Condition], seed: int, longest_s: float | None
) -> tuple[int, list[list[Utterance]]]:
    """A test recording's length in frames, and its utterances in each condition."""
    speech, scenes = scenes_of(protocol, index, conditions, seed, longest_s)
    return len(speech) // HOP_SAMPLES, [list(bundle.fresh_endpointer().utterances([scene])) for scene in scenes]


def enrolled(bundle: Bundle, protocol: Protocol, progress: Progress) -> Bundle:
    def voice_of(files: list[Path]) -> Voice:
        pieces = enrolment_pieces(bundle, files)
        return Voice().add(voiceprint_for(bundle, pieces), sum(map(len, pieces)) / RATE_HZ)

    voices = in_parallel(voice_of, list(protocol.models.values()), "Enrolling", progress)
    return replace(bundle, voices=dict(zip(protocol.models, voices, strict=True)))


def _summary(
    trials: Trials, thresholds: Floats, speakers: Sequence[str], false_accept_rate: float, seed: int
) -> dict[str, Any]:
    curve = ErrorCurve(trials)
    refused = trials.scores < curve.threshold(false_accept_rate)
    tries, refusals = (np.bincount(trials.speakers, trials.is_target * kind) for kind in (True, refused))
    shares = 100 * refusals / np.maximum(tries, 1)
    passed = trials.scores >= thresholds
    summary: dict[str, Any] = {
        "target_trials": int(trials.is_target.sum()),
        "stranger_trials": int((~trials.is_target).sum()),
        "false_accept_percent": 100 * false_accept_rate,
        **curve.figures(false_accept_rate),
        "cllr": cllr(trials),
        "shipped_refused_percent": float(100 * (~passed[trials.is_target]).mean()),
        "shipped_let_in_percent": float(100 * passed[~trials.is_target].mean()),
        "bounds": curve.bounds(false_accept_rate, seeded(seed, "bootstrap")),
        "worst_speakers": {
            speakers[at]: float(shares[at]) for at in (-shares).argsort()[:WORST_SPEAKERS] if shares[at]
        },
    }
    if summary["stranger_trials"] * false_accept_rate < 1:  # so few cannot show where that rate lies
        summary["refused_percent"] = summary["bounds"]["refused_percent"] = summary["worst_speakers"] = None
    return summary


def evaluate(
    bundle: Bundle,
    protocol: Protocol,
    conditions: Sequence[Condition],
    false_accept_rate: float,
    longest_s: float | None,
    seed: int,
    progress: Progress,
) -> list[Result]:
    """`bundle` has the protocol's models enrolled."""
    backend, tests = bundle.backend, protocol.tests
    against = [test.against or {name: name == test.speaker for name in protocol.models} for test in tests]

    def run(index: int) -> tuple[Floats, list[int], int]:
        frames, heard = heard_test(bundle, protocol, index, conditions, seed, longest_s)
        found = [backend.score_all(utterances) or {} for utterances in heard]
        scores = np.array([[one.get(name, -np.inf) for name in against[index]] for one in found], np.float32)
        return scores, [min(frames, sum(int(one.counted.sum()) for one in utterances)) for utterances in heard], frames

    scores, counted, frames = zip(*in_parallel(run, range(len(tests)), "Testing", progress), strict=True)
    speakers, numbers = np.unique([test.speaker for test in tests], return_inverse=True)
    is_target = np.array([kind for row in against for kind in row.values()])
    alone = {name: replace(bundle, voices={name: voice}).backend for name, voice in bundle.voices.items()}
    shipped = {name: float(one.thresholds(false_accept_rate)[0]) for name, one in alone.items()}
    pairs = [(name, test.label or str(test.file)) for test, row in zip(tests, against, strict=True) for name in row]
    results, thresholds = [], np.array([shipped[name] for name, _ in pairs])
    for condition, row, count in zip(conditions, np.hstack(scores), np.sum(counted, axis=0), strict=True):
        trials = Trials(row, is_target, numbers.repeat([len(one) for one in against]))
        summary = _summary(trials, thresholds, speakers.tolist(), false_accept_rate, seed)
        results.append(
            Result(
                condition.label, trials, summary | {"frames_counted_percent": float(100 * count / sum(frames))}, pairs
            )
        )
    return results


def score_lines(results: Sequence[Result]) -> Iterator[bytes]:
    """JSON lines. A test with too little speech has a score of null."""
    for result in results:
        for (model, test), score, is_target in zip(
            result.pairs, result.trials.scores.tolist(), result.trials.is_target.tolist(), strict=True
        ):
            row = {"condition": result.label, "model": model, "test": test, "target": is_target}
            yield json.dumps(row | {"score": score if math.isfinite(score) else None}).encode() + b"\n"
