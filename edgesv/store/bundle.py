"""Everything that a verifier needs, in memory."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from operator import ge
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edgesv.audio.intake import Audio, Block, blocks_of
from edgesv.blas import on_one_thread
from edgesv.decision.accumulator import Accumulator
from edgesv.decision.answer_rule import FEWEST_SHARES, LONGEST_ANSWER_S, AnswerRule
from edgesv.decision.backend import Backend, Stage
from edgesv.decision.calibration import UNCALIBRATED
from edgesv.decision.verifier import Verifier
from edgesv.decision.voice_rule import VoiceRule
from edgesv.dialogue.aids import Aids
from edgesv.dialogue.dialogue import Dialogue, Options
from edgesv.dialogue.sounds import Prompts
from edgesv.errors import ConfigError, EnrolmentError, ModelError, needs_extra
from edgesv.speaker.cosine import CosineScorer
from edgesv.speaker.embedding import EmbeddingModel, same_model
from edgesv.speaker.gmm_ubm import LikelihoodModel, LikelihoodScorer, packed
from edgesv.speaker.scorer import Scorer, Session
from edgesv.store.archive import read_model_file
from edgesv.store.background import Background, identity_of
from edgesv.store.config import Config
from edgesv.store.confirm_fit import campplus_fit
from edgesv.store.people import clean_name
from edgesv.store.profile import Profile, load_profile
from edgesv.store.shipped import speech_net, word_net
from edgesv.store.site import Site
from edgesv.store.voices import Damage, Voice, load_voices, mixture_name
from edgesv.units import RATE_HZ, Arrays, Floats
from edgesv.vad.bare_clips import BARE_CLIP_S, in_quiet
from edgesv.vad.endpointer import Endpointer
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.words.matcher import WordMatcher
from edgesv.words.vocabulary import Vocabulary

if TYPE_CHECKING:
    from edgesv.store.home import Home

logger = logging.getLogger(__name__)
LEARNT_MARGIN = 1.0  # nats for a share of 1: answers bring the door's own sound, which strangers share
LIKE_THE_PROMPTS = "the prompts pass as this voice, so its digits open nothing; record others: `edgesv-train prompts`"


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
    if not (model := EmbeddingModel(path).giving(site.confirm.fingerprint)):
        raise ModelError(f"{path}: damaged, or not the confirm model that these people were enrolled with")
    return model


@dataclass(frozen=True)
class Bundle:
    """A home's models and people as they were when it was loaded. Any number of threads may share one."""

    profile: Profile
    background: Background
    site: Site
    confirm_model: EmbeddingModel | None
    false_accept_rate: float
    voices: dict[str, Voice] = field(default_factory=dict)
    damage: Sequence[Damage] = ()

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
            voices, damage = load_voices(people.models(), self.site, people.path)
            intact = {person.name for person in people.intact()}
        damage += [Damage(name, None) for name in voices if name not in intact]
        voices = {name: voice for name, voice in voices.items() if name in intact}
        logger.info("%s: %s, %d enrolled", home.path, self.model_label, len(voices))
        if damage:
            logger.warning("%s: %d damaged models are left out; `edgesv doctor` names them", home.path, len(damage))
        return replace(self, voices=voices, damage=damage)

    def with_stand_ins(self, count: int) -> "Bundle":
        """Made-up people, who cost as much to compare against as real ones, and let two voices be compared."""
        prints: Arrays = {"confirm": np.stack([fit.fingerprint] * 2)} if (fit := self.site.confirm) else {}
        for number, mixture in enumerate(self.background.mixtures):
            prints[mixture_name(number)] = (
                packed(mixture.ubm)
                if isinstance(mixture, LikelihoodModel)
                else np.asarray(mixture.normaliser.cohort)[:2]
            )
        return replace(self, voices=dict.fromkeys(map(str, range(count)), Voice().add(prints, speech_s=20)))

    def require(self, name: str) -> None:
        if name not in self.voices:
            replace(self, damage=[one for one in self.damage if one.name == name]).refuse_if_damaged()
            raise EnrolmentError(f"{name} is not enrolled; `edgesv people` lists who is")

    def refuse_if_damaged(self) -> None:
        for damage in self.damage:
            raise ModelError(f"{damage.name}: {damage.text}")

    @property
    def model_label(self) -> str:
        return f"{self.profile.mixture.method} {self.site.background_id}{' + confirm' if self.site.confirm else ''}"

    @property
    def is_for_experiments(self) -> bool:
        """Sounds pass the papers' scorer alone, so it guards no door and vouches for no voice."""
        return self.profile.mixture.method == "likelihood" and not self.site.confirm

    def fit_to_guard(self, profile_file: Path) -> "Bundle":
        if self.is_for_experiments:
            raise ConfigError(
                f"{profile_file}: sounds can pass `likelihood` alone, so it cannot serve, and runs only with --dry-run"
            )
        return self

    @property
    def unheeded_setting(self) -> str | None:
        wanted, fit = self.profile.confirm_model, self.site.confirm
        if not wanted or (wanted == "campplus" and fit and same_model(fit.fingerprint, campplus_fit().fingerprint)):
            return None
        return "the profile's `confirm_model` takes effect only with `edgesv-train rebuild`"

    def _sessions(self, name: str) -> list[list[Session]]:
        return [voice.sessions_for(name) for voice in self.voices.values()]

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
            self.refuse_if_damaged()
            raise EnrolmentError("nobody is enrolled; run `edgesv-train enroll NAME`")
        mixtures = enumerate(self.background.mixtures)
        return [mixture.scorer(self._sessions(mixture_name(number))) for number, mixture in mixtures]

    @cached_property
    @on_one_thread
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
        margins = LEARNT_MARGIN * np.array([voice.learnt_share for voice in self.voices.values()])
        return Backend(list(self.voices), mixture, confirm, self.false_accept_rate, self.site.offset, margins)

    @cached_property
    def for_answers(self) -> "Bundle":
        """With voiceprints that lean on the taught digits."""
        return replace(self, voices={name: voice.for_answers() for name, voice in self.voices.items()})

    @cached_property
    def calibrated_backend(self) -> Backend:
        """For enrolment's checks, which make do with the mixtures until a confirm model has been calibrated."""
        return self.backend if self.backend.is_calibrated else replace(self.backend, confirm=None)

    @cached_property
    @on_one_thread
    def vocabulary(self) -> Vocabulary:
        digits = {name: voice.words for name, voice in self.voices.items() if voice.words}
        passphrases = {name: voice.passphrase for name, voice in self.voices.items() if voice.passphrase}
        return Vocabulary(WordMatcher(self.background.features, word_net()), digits, passphrases)

    def endpointer(self, history_s: int = 0) -> Endpointer:
        return Endpointer(self._frame_processor, self.background.detector, speech_net(), self.site.noise, history_s)

    def fresh_endpointer(self, history_s: int = 0) -> Endpointer:
        """For recordings that were made elsewhere: it knows nothing of this door's noise."""
        return Endpointer(self.background.frame_processor, self.background.detector, speech_net(), None, history_s)

    def verifier(
        self, claim: str | None = None, expect: Sequence[int] | None = None, sample_rate: int = RATE_HZ
    ) -> Verifier:
        """For one stream at `sample_rate` Hz. If given, only `claim` passes, and only saying the digits `expect`."""
        claim = None if claim is None else clean_name(claim)
        if claim is not None:
            self.require(claim)
        if expect is None:
            return Verifier(self.endpointer(), VoiceRule(self.backend, claim), sample_rate)
        endpointer = self.endpointer(LONGEST_ANSWER_S)
        accumulator = Accumulator(self.for_answers.backend, FEWEST_SHARES)
        return Verifier(endpointer, AnswerRule(endpointer, accumulator, self.vocabulary, expect, claim), sample_rate)

    def dialogue(
        self, config: Config, prompts: Prompts, aids: Mapping[str, Aids] | None = None, sample_rate: int = RATE_HZ
    ) -> Dialogue:
        door, overhears = config.door, bool(config.mqtt and config.mqtt.publish_heard)
        barred = [] if door.let_recordings_open_the_door else self.barred_by(prompts)
        digits = {name: takes for name, takes in self.vocabulary.digits.items() if name not in barred}
        vocabulary = Vocabulary(self.vocabulary.matcher, digits, self.vocabulary.passphrases)
        options = Options(
            door.let_recordings_open_the_door,
            door.any_speech_starts_an_attempt,
            overhears,
            door.second_factor != "none",
            aids or {},
        )
        history_s = LONGEST_ANSWER_S * max((one.patience for one in options.aids.values()), default=1)
        backends = self.backend, self.for_answers.backend
        return Dialogue(partial(self.endpointer, history_s), *backends, vocabulary, prompts, options, None, sample_rate)

    @on_one_thread
    def barred_by(self, prompts: Prompts) -> list[str]:
        """The people as whom the prompts pass. Whoever recorded those at the door would hold all their digits."""
        if prompts not in self._barred:
            scores = self.for_answers._score_in_quiet(prompts.say(range(10))) or {}
            thresholds = self.for_answers.backend.thresholds(self.backend.pair_rate)
            self._barred[prompts] = list(compress(scores, map(ge, scores.values(), thresholds)))
        return self._barred[prompts]

    @cached_property
    def _barred(self) -> dict[Prompts, list[str]]:
        return {}

    @on_one_thread
    def score(self, blocks: Audio | Iterable[Block], sample_rate: int = RATE_HZ) -> dict[str, float] | None:
        """Each person's log-likelihood ratio over all the speech; None if there is too little.

        `blocks` is a path, or mono samples at `sample_rate` Hz: an array, 16-bit PCM bytes, or a stream of either.
        """
        endpointer = self.endpointer()
        scores = self.backend.score_all(endpointer.utterances(blocks_of(blocks, sample_rate)))
        if scores is None and 0 < endpointer.heard_s <= BARE_CLIP_S:  # it may hold no noise to learn from
            return self._score_in_quiet(endpointer.samples_since(0))
        return scores

    def _score_in_quiet(self, speech: Floats) -> dict[str, float] | None:
        return self.backend.score_all(self.fresh_endpointer().utterances([in_quiet(speech)]))
