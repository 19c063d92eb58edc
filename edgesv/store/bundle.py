"""Everything that a verifier needs, in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edgesv.decision.accumulator import Accumulator
from edgesv.decision.answer_rule import LONGEST_ANSWER_S, AnswerRule
from edgesv.decision.backend import Backend, Stage
from edgesv.decision.calibration import UNCALIBRATED
from edgesv.decision.verifier import Verifier
from edgesv.decision.voice_rule import VoiceRule
from edgesv.dialogue.dialogue import Dialogue, Options
from edgesv.dialogue.sounds import Prompts
from edgesv.errors import ConfigError, EnrolmentError, ModelError, needs_extra
from edgesv.speaker.cosine import CosineScorer
from edgesv.speaker.embedding import EmbeddingModel, same_model
from edgesv.speaker.gmm_ubm import LikelihoodScorer
from edgesv.speaker.scorer import Scorer, Session
from edgesv.store.archive import read_model_file
from edgesv.store.background import Background, identity_of
from edgesv.store.config import Config
from edgesv.store.people import clean_name
from edgesv.store.profile import Profile, load_profile
from edgesv.store.shipped import speech_net, word_net
from edgesv.store.site import Site
from edgesv.store.voices import Voice, load_voices, mixture_name
from edgesv.units import RATE_HZ, Floats
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.words.matcher import WordMatcher
from edgesv.words.vocabulary import Vocabulary

if TYPE_CHECKING:
    from edgesv.store.home import Home


def checked_background(data: bytes, profile: Profile, site: Site, label: object) -> Background:
    background = Background.from_bytes(data, label)
    if identity_of(data) != site.background_id:
        raise ModelError(f"{label}: not the background model that these people were enrolled with")
    if (background.features, background.settings) != (profile.features, profile.mixture):
        raise ModelError(f"{label}: trained with other `features` or `mixture` settings than the profile's")
    return background


def checked_confirm_model(path: Path, site: Site) -> EmbeddingModel | None:
    if not site.confirm:
        return None
    model = EmbeddingModel(path)
    if not same_model(model.fingerprint, site.confirm.fingerprint):
        raise ModelError(f"{path}: damaged, or not the confirm model that these people were enrolled with")
    return model


@dataclass(frozen=True)
class Bundle:
    profile: Profile
    background: Background
    site: Site
    confirm_model: EmbeddingModel | None
    false_accept_rate: float
    voices: dict[str, Voice] = field(default_factory=dict)

    @classmethod
    def from_home(cls, home: "Home") -> "Bundle":
        rate = home.config().false_accept_percent / 100
        profile = load_profile(home.profile_file)
        data = read_model_file(home.background_file)
        site = Site.from_bytes(read_model_file(home.site_file), data, home.site_file)
        # First, because onnxruntime keeps far more memory when it loads into a heap that has held large arrays.
        confirm_model = checked_confirm_model(home.confirm_file, site)
        background = checked_background(data, profile, site, home.background_file)
        return cls(profile, background, site, confirm_model, rate).with_people_of(home)

    def with_people_of(self, home: "Home") -> "Bundle":
        with home.people() as people:
            return replace(self, voices=load_voices(people.models(), self.site, people.path))

    @property
    def model_label(self) -> str:
        return f"{self.profile.mixture.method} {self.site.background_id}{' + confirm' if self.site.confirm else ''}"

    def _sessions(self, name: str) -> list[list[Session]]:
        return [voice.sessions[name] for voice in self.voices.values()]

    @cached_property
    def _frame_processor(self) -> FrameProcessor:
        if self.profile.engine == "numpy" or not self.voices:
            return self.background.frame_processor
        with needs_extra("onnx"):
            from edgesv.graph.engine import OnnxFrameProcessor

        return OnnxFrameProcessor(self.background.features, self.background.detector)

    @cached_property
    def mixture_scorers(self) -> list[CosineScorer | LikelihoodScorer]:
        if not self.voices:
            raise EnrolmentError("nobody is enrolled; run `edgesv-train enroll NAME`")
        mixtures = enumerate(self.background.mixtures)
        return [mixture.scorer(self._sessions(mixture_name(number))) for number, mixture in mixtures]

    @cached_property
    def backend(self) -> Backend:
        scorers: list[Scorer] = [*self.mixture_scorers]
        if self._frame_processor is not self.background.frame_processor:
            from edgesv.graph.engine import OnnxScorer

            scorers = [OnnxScorer(self._frame_processor, scorer) for scorer in self.mixture_scorers]
        confirm, fit = None, self.site.confirm
        if fit:
            assert self.confirm_model
            scorer = CosineScorer(self.confirm_model, fit.normaliser, self._sessions("confirm"))
            confirm = Stage([scorer], fit.calibration or UNCALIBRATED)
        mixture = Stage(scorers, self.background.calibration)
        return Backend(list(self.voices), mixture, confirm, self.false_accept_rate, self.site.offset)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        digits = {name: voice.words for name, voice in self.voices.items() if voice.words}
        passphrases = {name: voice.passphrase for name, voice in self.voices.items() if voice.passphrase}
        return Vocabulary(WordMatcher(self.background.features, word_net()), digits, passphrases)

    def endpointer(self, history_s: int = 0) -> Endpointer:
        return Endpointer(self._frame_processor, self.background.detector, speech_net(), self.site.noise, history_s)

    def fresh_endpointer(self) -> Endpointer:
        """For recordings that were made elsewhere: it knows nothing of this door's noise."""
        return Endpointer(self.background.frame_processor, self.background.detector, speech_net())

    def verifier(self, claim: str | None = None, expect: Sequence[int] | None = None) -> Verifier:
        """For one stream. It accepts only `claim`, if given, and only saying the digits `expect`, if given."""
        claim = None if claim is None else clean_name(claim)
        if claim is not None and claim not in self.voices:
            raise EnrolmentError(f"{claim} is not enrolled; `edgesv people` lists who is")
        if expect is None:
            return Verifier(self.endpointer(), VoiceRule(self.backend, claim))
        endpointer = self.endpointer(LONGEST_ANSWER_S)
        return Verifier(endpointer, AnswerRule(endpointer, Accumulator(self.backend), self.vocabulary, expect, claim))

    def dialogue(self, config: Config, prompts: Prompts) -> Dialogue:
        door, overhears = config.door, bool(config.mqtt and config.mqtt.publish_heard)
        if not door.let_recordings_open_the_door and self.is_someones_voice(prompts):
            raise ConfigError(
                "the prompts are in the voice of someone enrolled; set `sound.prompts` to another voice's"
            )
        options = Options(door.let_recordings_open_the_door, door.any_speech_starts_an_attempt, overhears)
        return Dialogue(partial(self.endpointer, LONGEST_ANSWER_S), self.backend, self.vocabulary, prompts, options)

    def is_someones_voice(self, prompts: Prompts) -> bool:
        """Whoever recorded such prompts at the door would hold every digit in a member's voice."""
        if not self.vocabulary.digits:
            return False
        spoken = np.pad(prompts.say(range(10)), RATE_HZ)
        scene = spoken + 1e-3 * np.random.default_rng(0).standard_normal(len(spoken), np.float32)
        scores = self.backend.score_all(self.fresh_endpointer().utterances([scene]))
        # A mere likeness must not stop a door.
        thresholds = self.backend.thresholds(self.false_accept_rate / len(self.voices) / 1000)
        return bool(scores and (np.array(list(scores.values())) >= thresholds).any())

    def score(self, blocks: Iterable[Floats]) -> dict[str, float] | None:
        """Each person's score over all the speech of a stream; None if there is too little."""
        return self.backend.score_all(self.endpointer().utterances(blocks))
