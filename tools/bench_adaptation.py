"""What a voiceprint gains by learning, and what the most similar stranger gains by trying every day for a month.

python tools/bench_adaptation.py
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from corpus import CAMPPLUS
from door_scenes import PORCH
from hearing import Heard, Look, hear

from edgesv import Bundle
from edgesv.decision.evidence import Evidence
from edgesv.enrolment.adaptation import learnt_from
from edgesv.parallel import in_parallel, no_progress
from edgesv.store.creation import choose_models
from edgesv.store.profile import load_profile
from edgesv.store.voices import learn

DAYS, HOUSEHOLD, EQUAL_PAIR_RATE = 30, 5, 0.001


def evidence_of(looks: list[Look]) -> Evidence:
    look = max((one for one in looks if one.ended), key=lambda one: one.speech_s)
    return Evidence(look.statistics, look.counted_s, look.snr_db)


def excess(bundle: Bundle, name: str, tries: list[Evidence]) -> np.ndarray:
    """How far over that person's threshold each try is."""
    backend = bundle.backend
    thresholds = backend.thresholds(backend.pair_rate)
    return np.array([(backend.llrs(one) - thresholds)[backend.names.index(name)] for one in tries])


def main(bundle: Bundle, heard: Heard) -> None:
    names = list(heard.voices)
    tries = {name: [evidence_of(looks) for who, looks in heard.tries if who == name and looks] for name in names}

    def month(name: str) -> list[np.ndarray]:
        """They learn from the first half of their tries, and are tested on the second."""
        household = (names * 2)[names.index(name) :][:HOUSEHOLD]
        before = after = replace(bundle, voices={one: deepcopy(heard.voices[one]) for one in household})
        strangers = [one for one in names if one not in household]
        theirs = [excess(before, name, tries[one]) for one in strangers]
        similar, half = tries[strangers[np.argmax([one.mean() for one in theirs])]], len(tries[name]) // 2
        for day in range(DAYS):
            for answer in (*tries[name][:half][day : day + 1], similar[day % len(similar)]):
                if excess(after, name, [answer])[0] >= 0 and (model := learnt_from(after, name, answer)):
                    learn(model, voice := deepcopy(after.voices[name]), bundle.site)
                    after = replace(after, voices=after.voices | {name: voice})
        everyone = [one for stranger in strangers for one in tries[stranger]]
        return [
            np.array([excess(door, name, some) for door in (before, after)])
            for some in (tries[name][half:], similar, everyone)
        ]

    found = list(map(np.hstack, zip(*in_parallel(month, names, "", no_progress), strict=True)))
    refused = (found[0] < np.quantile(found[-1], 1 - EQUAL_PAIR_RATE, axis=1, keepdims=True)).mean(axis=1)
    print(f"refused before and after, with each set for {EQUAL_PAIR_RATE:.1%} of pairs: {refused.round(3)}")
    for label, rows in zip(("members", "the most similar strangers", "all strangers"), found, strict=True):
        passed, highest = (rows >= 0).sum(axis=1), np.quantile(rows, 0.99, axis=1).round(2)
        print(f"{label}, {rows.shape[1]} tries, before and after: passed {passed}; 99% are under {highest}")


if __name__ == "__main__":
    _, confirming = choose_models(load_profile("default"), CAMPPLUS, None)
    main(confirming, hear(confirming, PORCH))
