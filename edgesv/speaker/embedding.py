"""A 3D-Speaker or WeSpeaker model in sherpa-onnx's format, on onnxruntime."""

import math
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np

from edgesv.errors import ModelError
from edgesv.features.fbank import kaldi_fbank
from edgesv.speaker.normalisation import unit
from edgesv.speaker.runtime import open_session
from edgesv.units import HOP_SAMPLES, RATE_HZ, Floats
from edgesv.vad.utterance import Utterance

FRAMEWORKS = ("3d-speaker", "wespeaker")
FILTERS = 80
PIECE_FRAMES, CUT_UNDER_FRAMES = 360, 530
SAME_MODEL_COSINE = 0.999


def probe_signal() -> Floats:
    """One second of a gliding buzz over a faint chirp. It is arithmetic alone, so it is the same everywhere."""
    time_s = np.arange(RATE_HZ) / RATE_HZ
    phase = 2 * np.pi * (110 * time_s + 40 * time_s**2)
    harmonics = np.arange(1, 41)[:, None]
    buzz = (np.sin(harmonics * phase) * (1.1 + np.sin(0.7 * harmonics + 19 * time_s)) / harmonics).sum(axis=0)
    return np.asarray(0.05 * buzz + 0.01 * np.sin(1e6 * time_s**2), np.float32)


def same_model(fingerprint: Floats, other: Floats) -> bool:
    return fingerprint.shape == other.shape and bool(fingerprint @ other > SAME_MODEL_COSINE)


class EmbeddingModel:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise ModelError(f"{path}: the confirm model is missing, so nobody can be let in")
        self.path = path
        self._session = open_session(path)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("framework") not in FRAMEWORKS:
            raise ModelError(f"{path}: not a 3D-Speaker or WeSpeaker model in sherpa-onnx's format (see its metadata)")
        if metadata.get("sample_rate") != str(RATE_HZ):
            raise ModelError(f"{path}: made for {metadata.get('sample_rate')} Hz; only {RATE_HZ} Hz models work")
        normalisation = metadata.get("feature_normalize_type", "")
        if normalisation not in ("", "global-mean"):
            raise ModelError(f"{path}: asks for an unknown feature normalisation, {normalisation!r}")
        self._declared = "povey", bool(normalisation)
        # WeSpeaker trains with a Hamming window and the mean removed, which sherpa-onnx's metadata does not say.
        self._window, self._removes_mean = ("hamming", True) if metadata["framework"] == "wespeaker" else self._declared
        self._full_scale = 32768 if metadata.get("normalize_samples") == "0" else 1
        self._input_name = self._session.get_inputs()[0].name

    @cached_property
    def fingerprint(self) -> Floats:
        """Exports of one checkpoint differ in bytes and name no model, so a model is known by what it does."""
        return self.embed_samples(probe_signal())

    def giving(self, fingerprint: Floats) -> "EmbeddingModel | None":
        """This model with the front end that the fingerprint was taken through. Stored voiceprints fit no other."""
        declared = copy(self)
        declared._window, declared._removes_mean = self._declared
        vars(declared).pop("fingerprint", None)
        return next((one for one in (self, declared) if same_model(one.fingerprint, fingerprint)), None)

    def features(self, samples: Floats) -> Floats:
        fbank = kaldi_fbank(samples * self._full_scale, FILTERS, self._window)
        return fbank - fbank.mean(axis=0) if self._removes_mean else fbank

    def embed_samples(self, samples: Floats) -> Floats:
        try:
            vector = self._session.run(None, {self._input_name: self.features(samples)[None]})[0].ravel()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"{self.path}: the confirm model failed: {error}") from error
        if not np.isfinite(vector).all():
            raise ModelError(f"{self.path}: the confirm model is damaged: its output is not a number")
        return unit(vector)

    def statistics(self, utterance: Utterance) -> Floats:
        """The embedding times its seconds of speech.

        The model never gets more than a piece at once, which bounds its memory and its time. One utterance is cut
        to its most speech-like piece; longer speech is taken piece by piece.
        """
        if PIECE_FRAMES < len(utterance.logits) < CUT_UNDER_FRAMES:
            start = int(np.correlate(utterance.logits, np.ones(PIECE_FRAMES, np.float32)).argmax())
            utterance = utterance.part(start, start + PIECE_FRAMES)
        samples = utterance.samples * (
            0.1 / (float(utterance.samples.std()) + 1e-12)
        )  # clear of the filter bank's floor
        pieces = np.array_split(samples, math.ceil(len(samples) / ((PIECE_FRAMES + 10) * HOP_SAMPLES)))
        return unit(np.sum([self.embed_samples(piece) for piece in pieces], axis=0)) * max(utterance.counted_s, 0.01)

    def vector(self, statistics: Floats) -> Floats:
        return unit(statistics)
