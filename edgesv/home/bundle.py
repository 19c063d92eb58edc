"""Everything that a verifier needs, in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from edgesv.errors import EnrolmentError, ModelError, needs_extra
from edgesv.home.people import clean_name
from edgesv.home.profile import Profile, load_profile
from edgesv.home.site import Site
from edgesv.home.voices import Voice, load_voices
from edgesv.models.archive import read_model_file
from edgesv.models.background import Background, identity_of
from edgesv.models.ear import Ear
from edgesv.models.embedding import EmbeddingModel, same_model
from edgesv.models.scorer import Scorer
from edgesv.models.utterance import Utterance
from edgesv.models.vectors import VectorScorer, confirm_cohort
from edgesv.models.words import WordMatcher
from edgesv.units import Floats
from edgesv.verify.answer_examiner import AnswerExaminer
from edgesv.verify.judge import Judge
from edgesv.verify.listener import Listener
from edgesv.verify.passphrase import PassphraseSpotter
from edgesv.verify.verifier import Verifier
from edgesv.verify.voice_examiner import VoiceExaminer

if TYPE_CHECKING:
    from edgesv.home.home import Home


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
        site = Site.from_bytes(read_model_file(home.site_file), home.site_file)
        # First, because onnxruntime keeps far more memory when it loads into a heap that has held large arrays.
        confirm_model = checked_confirm_model(home.confirm_file, site)
        background = checked_background(read_model_file(home.background_file), profile, site, home.background_file)
        return cls(profile, background, site, confirm_model, rate).with_people_of(home)

    def with_people_of(self, home: "Home") -> "Bundle":
        with home.people() as people:
            return replace(self, voices=load_voices(people.models(), self.site, people.path))

    @property
    def model_label(self) -> str:
        return f"{self.profile.mixture.method} {self.site.background_id}{' + confirm' if self.site.confirm else ''}"

    @cached_property
    def mixture_scorer(self) -> Scorer:
        if not self.voices:
            raise EnrolmentError("nobody is enrolled; run `edgesv-train enroll NAME`")
        return self.background.mixture.scorer([voice.mixture for voice in self.voices.values()])

    @cached_property
    def _engine(self) -> tuple[Ear, Scorer] | None:
        if self.profile.engine == "numpy" or not self.voices:
            return None
        with needs_extra("onnx"):
            from edgesv.graph.engine import OnnxEar, OnnxScorer

        return OnnxEar(self.background), OnnxScorer(self.background, self.mixture_scorer)

    @cached_property
    def judge(self) -> Judge:
        mixture = self._engine[1] if self._engine else self.mixture_scorer
        confirm, calibration = None, self.background.calibration
        judge = Judge(list(self.voices), mixture, calibration, confirm, calibration, self.false_accept_rate)
        if self.site.confirm:
            assert self.confirm_model
            people = [voice.confirm for voice in self.voices.values()]
            scorer = VectorScorer(self.confirm_model.embed, people, confirm_cohort(self.site.confirm.cohort))
            judge = replace(judge, confirm=scorer, calibration=self.site.confirm.calibration)
        return replace(judge, calibration=self.site.calibration or judge.calibration)

    @cached_property
    def word_matcher(self) -> WordMatcher:
        return WordMatcher(self.background.features)

    @cached_property
    def spotter(self) -> PassphraseSpotter | None:
        phrases = {name: voice.passphrase for name, voice in self.voices.items() if voice.passphrase}
        return PassphraseSpotter(self.judge, self.word_matcher, phrases) if phrases else None

    def listener(self) -> Listener:
        ear = self._engine[0] if self._engine else self.background.ear
        return Listener(ear, self.background.detector, self.site.noise)

    def fresh_listener(self) -> Listener:
        """For recordings that were made elsewhere: it knows nothing of this door's noise."""
        return Listener(self.background.ear, self.background.detector)

    def answer_examiner(
        self, digits: Sequence[int], claim: str | None, passphrase: Utterance | None = None
    ) -> AnswerExaminer:
        words = {name: voice.words for name, voice in self.voices.items() if voice.words}
        return AnswerExaminer(self.judge, self.word_matcher, words, digits, claim, passphrase)

    def verifier(self, claim: str | None = None, expect: Sequence[int] | None = None) -> Verifier:
        """For one stream. It accepts only `claim`, if given, and only saying the digits `expect`, if given."""
        claim = None if claim is None else clean_name(claim)
        if claim is not None and claim not in self.voices:
            raise EnrolmentError(f"{claim} is not enrolled; `edgesv people` lists who is")
        examiner = VoiceExaminer(self.judge, claim) if expect is None else self.answer_examiner(expect, claim)
        return Verifier(self.listener(), examiner)

    def score(self, blocks: Iterable[Floats]) -> dict[str, float] | None:
        """Each person's score over all the speech of a stream; None if there is too little."""
        return self.judge.score_all(self.listener().utterances(blocks))
