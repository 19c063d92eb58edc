"""A training corpus: a folder for each speaker."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from edgesv.audio.files import speaker_folders
from edgesv.errors import AudioError
from edgesv.parallel import Progress, in_parallel
from edgesv.train.sampling import sample_pieces, seeded
from edgesv.units import Floats

R = TypeVar("R")
FEWEST_SPEAKERS = 10
PIECES_PER_SPEAKER = 16
BABBLE_VOICES = 100
# Folders that hold speakers and are none: TIMIT's parts and dialect regions, LibriSpeech's subsets.
GROUP_FOLDER = re.compile(r"train|test|dr[1-8]|(train|dev|test)-(clean|other)(-\d+)?", re.IGNORECASE)


def find_speakers(folder: Path) -> dict[str, list[Path]]:
    speakers: dict[str, list[Path]] = {}
    for name, files in speaker_folders(folder).items():
        if GROUP_FOLDER.fullmatch(name) and all(file.parent != folder / name for file in files):
            speakers |= {f"{name}/{inner}": found for inner, found in find_speakers(folder / name).items()}
        else:
            speakers[name] = files
    return speakers


class Speakers:
    """Reads one speaker at a time, so memory does not grow with the corpus."""

    def __init__(self, folder: Path, seed: int, progress: Progress) -> None:
        self._files, self.seed, self.progress = find_speakers(folder), seed, progress
        self.names = list(self._files)
        # Reading everything first finds a bad file in seconds, not at the end of the training.
        counts = list(self.map(lambda pieces, _: len(pieces), "count", "Reading"))
        self._pieces = {name: count for name, count in zip(self.names, counts, strict=True) if count}
        self.names = list(self._pieces)
        if len(self.names) < FEWEST_SPEAKERS:
            raise AudioError(f"{folder}: has speech of {len(self.names)} speakers; training needs {FEWEST_SPEAKERS}")
        self.babble_voices = list(
            self.map(
                lambda pieces, _: pieces[0].copy(), "babble", "Making babble", self.sample(BABBLE_VOICES, "babble")
            )
        )

    def sample(self, most: int | None, purpose: str) -> list[str]:
        return [self.names[index] for index in seeded(self.seed, purpose).permutation(len(self.names))[:most]]

    def most_talkative(self, count: int) -> list[str]:
        return sorted(self.sample(None, "talkative"), key=lambda name: -self._pieces[name])[:count]

    def pieces(self, name: str, rng: np.random.Generator) -> list[Floats]:
        return sample_pieces(self._files[name], PIECES_PER_SPEAKER, rng)

    def split_pieces(self, name: str, rng: np.random.Generator) -> tuple[list[Floats], list[Floats]]:
        """Pieces to enrol with, and others: by the speaker's `enroll` folder, or else three quarters and the rest."""
        enrolled = [file for file in self._files[name] if file.parent.name == "enroll"]
        if enrolled and (others := [file for file in self._files[name] if file not in enrolled]):
            return sample_pieces(enrolled, PIECES_PER_SPEAKER, rng), sample_pieces(others, PIECES_PER_SPEAKER, rng)
        pieces = self.pieces(name, rng)
        pieces = pieces if len(pieces) > 1 else np.array_split(pieces[0], 2)
        kept = max(1, len(pieces) // 4)
        return pieces[:-kept], pieces[-kept:]

    def map(
        self,
        work: Callable[[list[Floats], np.random.Generator], R],
        purpose: str,
        description: str,
        names: Sequence[str] | None = None,
    ) -> Iterable[R]:
        """`work` on the pieces of every speaker, or of `names`. `purpose` seeds it; `description` is only shown."""

        def on_speaker(name: str) -> R:
            rng = seeded(self.seed, purpose, name)
            return work(self.pieces(name, rng), rng)

        return in_parallel(on_speaker, self.names if names is None else names, description, self.progress)
