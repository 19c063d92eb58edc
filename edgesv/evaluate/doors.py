"""Households from a protocol's speakers, tried through the door's own rule at its own threshold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from edgesv.augment.doors import LEAD_S
from edgesv.errors import ConfigError
from edgesv.evaluate.protocol import Condition, Protocol
from edgesv.evaluate.trials import scenes_of
from edgesv.parallel import Progress, in_parallel
from edgesv.store.bundle import Bundle

T = TypeVar("T")
MOST_DOORS_TRIED = 5  # a speaker's own and the next few, so the work grows only with the number of tests


def households(people: Sequence[T], size: int) -> list[Sequence[T]]:
    if len(people) <= size:
        raise ConfigError(f"{len(people)} speakers leave no stranger to a household of {size}; lower --household")
    return [people[start : start + size] for start in range(0, len(people) - size + 1, size)]


def measure_doors(
    bundle: Bundle,
    protocol: Protocol,
    conditions: Sequence[Condition],
    size: int,
    longest_s: float | None,
    seed: int,
    progress: Progress,
) -> list[dict[str, object]]:
    """`bundle` has the protocol's speakers enrolled."""
    names = list(bundle.voices)
    doors = [replace(bundle, voices={name: bundle.voices[name] for name in own}) for own in households(names, size)]

    def run(index: int) -> list[tuple[int, str, float]]:
        speaker, outcomes = protocol.tests[index].speaker, []
        first = names.index(speaker) // size
        for column, scene in enumerate(scenes_of(protocol, index, conditions, seed, longest_s)[1]):
            for step in range(min(len(doors), MOST_DOORS_TRIED)):
                door = doors[(first + step) % len(doors)]
                accept = next((one for one in door.verifier().decisions(scene) if one.speaker), None)
                if speaker not in door.voices:
                    outcome = "let in" if accept else "kept out"
                else:
                    outcome = "refused" if not accept else "opened" if accept.speaker == speaker else "misnamed"
                outcomes.append((column, outcome, accept.end_s - LEAD_S if accept else np.nan))
        return outcomes

    found = [row for rows in in_parallel(run, range(len(protocol.tests)), "Trying doors", progress) for row in rows]

    def summary(column: int) -> dict[str, object]:
        counts = Counter(outcome for at, outcome, _ in found if at == column)
        members, strangers = (
            counts["opened"] + counts["refused"] + counts["misnamed"],
            counts["let in"] + counts["kept out"],
        )
        waits_s = [wait_s for at, outcome, wait_s in found if at == column and outcome == "opened"]
        return {
            "condition": conditions[column].label,
            "member_tries": members,
            "refused_percent": 100 * (members - counts["opened"]) / members if members else None,
            "misnamed": counts["misnamed"],
            "stranger_tries": strangers,
            "strangers_let_in": counts["let in"],
            "median_wait_s": float(np.median(waits_s)) if waits_s else None,
        }

    return list(map(summary, range(len(conditions))))
