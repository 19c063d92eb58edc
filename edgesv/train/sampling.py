"""Draw evenly from more data than fits in memory."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from edgesv.audio.files import stream_audio
from edgesv.augment.augmenter import PIECE_SAMPLES
from edgesv.units import RATE_HZ, Floats

QUIETEST_RMS = 1e-6


def seeded(seed: int, *labels: object) -> np.random.Generator:
    """A generator that depends on what it is for, not on which worker asks or when."""
    return np.random.default_rng([seed, zlib.crc32(ascii(labels).encode())])


class Reservoir:
    """An even sample of at most `capacity` of all the rows added."""

    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self._capacity, self._rng, self._seen = capacity, rng, 0
        self._rows: Floats = np.zeros((0, 0), np.float32)

    def add(self, rows: Floats) -> None:
        if not self._seen:
            self._rows = np.zeros((self._capacity, rows.shape[1]), np.float32)
        positions = self._seen + np.arange(len(rows))
        slots = np.where(positions < self._capacity, positions, self._rng.integers(positions + 1))
        self._rows[slots[slots < self._capacity]] = rows[slots < self._capacity]
        self._seen += len(rows)

    @property
    def rows(self) -> Floats:
        return self._rows[: self._seen]


def _pieces(path: Path) -> Iterator[Floats]:
    held: Floats = np.zeros(0, np.float32)
    for chunk in stream_audio(path):
        held = np.concatenate([held, chunk])
        while len(held) >= PIECE_SAMPLES:
            yield held[:PIECE_SAMPLES]
            held = held[PIECE_SAMPLES:]
    if len(held) >= RATE_HZ:
        yield held


def sample_pieces(files: Sequence[Path], most: int, rng: np.random.Generator) -> list[Floats]:
    """Up to `most` pieces of 1 to 3 s, drawn evenly from all of a speaker's recordings."""
    kept: list[Floats] = []
    audible = (piece for path in files for piece in _pieces(path) if piece.std() > QUIETEST_RMS)
    for seen, piece in enumerate(audible):
        if seen < most:
            kept.append(piece)
        elif (slot := rng.integers(seen + 1)) < most:
            kept[slot] = piece
    return kept
