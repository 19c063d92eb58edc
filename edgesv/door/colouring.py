"""Whether the microphone still sounds like the one that people enrolled on, judged from members' answers."""

from collections.abc import Sequence

import msgspec
import numpy as np

from edgesv.store.log import Log

STATE_KEY = "colouring"
FEWEST_ANSWERS, KEPT_ANSWERS = 5, 9
CHANGED_DB = 10.0  # in the bands that changed most; where people stand and how they speak account for less
CHANGED_BANDS = 3


def _recent(log: Log) -> list[list[float]]:
    try:
        return msgspec.json.decode(log.state(STATE_KEY) or b"[]", type=list[list[float]])
    except msgspec.MsgspecError:
        return []


def note_colour(log: Log, colour_db: Sequence[float]) -> None:
    log.set_state(STATE_KEY, msgspec.json.encode([*_recent(log), colour_db][-KEPT_ANSWERS:]))


def change_db(colours_db: Sequence[Sequence[float]]) -> float:
    return float(np.sort(np.abs(np.median(colours_db, axis=0)))[-CHANGED_BANDS:].mean())


def microphone_has_changed(log: Log) -> bool:
    return len(recent := _recent(log)) >= FEWEST_ANSWERS and change_db(recent) >= CHANGED_DB
