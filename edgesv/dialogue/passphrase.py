"""Notice a member's passphrase as it ends. That starts an attempt, and proves nothing: a recording can do it."""

from dataclasses import dataclass

import numpy as np

from edgesv.blas import on_one_thread
from edgesv.decision.backend import Backend
from edgesv.units import FRAMES_PER_S
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.utterance import Utterance
from edgesv.words.alignment import Lattice
from edgesv.words.rows import FRAMES_PER_ROW
from edgesv.words.vocabulary import Vocabulary

LEAST_FIT, SHARED_FIT = 0.8, 0.4  # LLRs a row: to be heard, and to be taken for someone who has the same phrase
SETTLED_ROWS = 2
PROMISING_FIT, UNHURRIED_FRAMES = 0.15, 48  # until some path has come so far, no phrase is about to end
LEAD_FRAMES, PAUSE_FRAMES, LONGEST_FRAMES = 20, 100, 600
VOICE_RATE = 0.2  # loose: the challenge is what keeps strangers out


@dataclass
class _Track:
    """One person's takes against the stream, and the best whole phrase so far."""

    lattice: Lattice
    next_frame: int
    fit: float = -np.inf
    frames: tuple[int, int] = (0, 0)
    has_ended: bool = False
    is_promising: bool = False


class PassphraseSpotter:
    """It works only while somebody speaks clearly."""

    def __init__(self, endpointer: Endpointer, backend: Backend, vocabulary: Vocabulary) -> None:
        self._endpointer, self._backend, self._vocabulary = endpointer, backend, vocabulary
        self._free_frame = endpointer.frames
        self._start_frame = self._spoke_frame = self._due_frame = -PAUSE_FRAMES
        self._tracks: dict[str, _Track] = {}

    @on_one_thread
    def step(self, utterance: Utterance | None) -> tuple[str, Utterance] | None:
        """After each step of the endpointer: whose passphrase has just ended, and its sound."""
        now = self._endpointer.frames
        if now - self._spoke_frame > PAUSE_FRAMES:
            self._tracks = {}
        if utterance and self._endpointer.is_lively:
            self._spoke_frame = now
            if self._tracks and now < self._due_frame:
                return None
            if not self._tracks:
                self._start_frame = round(utterance.start_s * FRAMES_PER_S) - LEAD_FRAMES
            start = max(self._start_frame, self._free_frame, now - LONGEST_FRAMES)
            names = self._backend.likeliest(utterance, list(self._vocabulary.passphrases))
            self._tracks = {
                name: self._tracks.get(name) or _Track(self._vocabulary.passphrase(name).lattice(), start + start % 2)
                for name in names
            }
        if self._tracks:
            self._advance()
            self._due_frame = now if any(one.is_promising for one in self._tracks.values()) else now + UNHURRIED_FRAMES
        return self._heard() if any(one.has_ended and one.fit >= LEAST_FIT for one in self._tracks.values()) else None

    def _advance(self) -> None:
        first = max(0, min(one.next_frame for one in self._tracks.values()))
        vectors = self._vocabulary.matcher.heard_since(self._endpointer, first)
        for name, track in self._tracks.items():
            if not len(new := vectors[(track.next_frame - first) // FRAMES_PER_ROW :]):
                continue
            templates = self._vocabulary.passphrase(name)
            llrs, lengths = track.lattice.advance(*templates.llrs(new))
            fits = llrs / templates.lengths
            row, take = np.unravel_index(fits.argmax(), fits.shape)
            end = track.next_frame + FRAMES_PER_ROW * (int(row) + 1)
            if fits[row, take] > track.fit or end - track.frames[1] > PAUSE_FRAMES:
                track.fit, track.frames = float(fits[row, take]), (end - FRAMES_PER_ROW * int(lengths[row, take]), end)
            track.next_frame += FRAMES_PER_ROW * len(new)
            # While a path that has yet to finish does better, the last word is still to come.
            unfinished_fit = float((track.lattice.unfinished()[0] / templates.lengths).max())
            track.is_promising = max(unfinished_fit, track.fit) >= PROMISING_FIT
            track.has_ended = (
                track.fit >= unfinished_fit and track.next_frame - track.frames[1] >= FRAMES_PER_ROW * SETTLED_ROWS
            )

    def _heard(self) -> tuple[str, Utterance] | None:
        tracks, self._tracks, self._free_frame = self._tracks, {}, self._endpointer.frames
        start, _ = max(tracks.values(), key=lambda one: one.fit).frames
        phrase = self._endpointer.stretch(max(0, start - LEAD_FRAMES // 2, self._free_frame - LONGEST_FRAMES))
        excess = self._backend.llrs(self._backend.evidence(phrase)) - self._backend.thresholds(VOICE_RATE)
        close = {name: excess[self._backend.names.index(name)] for name, one in tracks.items() if one.fit >= SHARED_FIT}
        name = max(close, key=close.__getitem__)
        return (name, phrase) if close[name] >= 0 else None
