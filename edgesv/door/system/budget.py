"""Measure what the pipeline costs on this device."""

import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from edgesv.decision.backend import Stage
from edgesv.decision.verifier import Verifier
from edgesv.decision.voice_rule import VoiceRule
from edgesv.store.bundle import Bundle
from edgesv.store.profile import Budget
from edgesv.store.prompts import stored_prompts
from edgesv.units import RATE_HZ, Floats

STAND_INS = 5


def _minutes(count: int) -> Iterator[Floats]:
    """Hiss, and one synthetic utterance in each minute, a second at a time. As at a door, no decoder is loaded."""
    rng, speech = np.random.default_rng(0), stored_prompts().say(range(8)) / 2
    for second in range(60 * count):
        chunk = 0.005 * rng.standard_normal(RATE_HZ, np.float32)
        said = speech[(second % 60 - 30) * RATE_HZ :][:RATE_HZ] if second % 60 >= 30 else speech[:0]
        chunk[: len(said)] += said
        yield chunk


def measure_usage(bundle: Bundle, minutes: int) -> Budget:
    """Every utterance goes to the confirm model, if there is one. `decision_ms` is the slowest block."""
    bundle = bundle if bundle.voices else bundle.with_stand_ins(STAND_INS)
    backend = bundle.backend
    sure = Stage(backend.mixture.scorers, structs.replace(backend.mixture.calibration, bias=1e9))
    confirm = backend.confirm and Stage(backend.confirm.scorers, structs.replace(backend.calibration))
    ungated = replace(backend, mixture=sure, confirm=confirm)
    verifier = Verifier(bundle.endpointer(), VoiceRule(ungated))
    size, cpu_s, slowest_s = bundle.profile.block_ms * RATE_HZ // 1000, 0.0, 0.0
    for chunk in _minutes(minutes):
        cpu_start_s = time.process_time()
        for start in range(0, len(chunk), size):
            start_s = time.perf_counter()
            verifier.process(chunk[start : start + size])
            slowest_s = max(slowest_s, time.perf_counter() - start_s)
        cpu_s += time.process_time() - cpu_start_s
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Budget(cpu_percent=100 * cpu_s / (60 * minutes), memory_mib=peak_bytes / 2**20, decision_ms=1000 * slowest_s)
