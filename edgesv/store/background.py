"""What is learnt once from many speakers, before anyone enrols."""

import zlib
from dataclasses import dataclass
from typing import Any

import msgspec

from edgesv.decision.calibration import Calibration
from edgesv.features.voice import Stream, VoiceFeatures
from edgesv.gmm.alpha_gmm import AlphaGmm
from edgesv.settings import FeatureSettings, MixtureSettings
from edgesv.speaker.gmm_ubm import CepstralFeatures, LikelihoodModel
from edgesv.speaker.normalisation import Normaliser
from edgesv.speaker.supervector import SupervectorExtractor, SupervectorModel
from edgesv.store.archive import nested, pack, quantised, under, unpack
from edgesv.store.confirm_fit import ConfirmFit
from edgesv.store.migrations import background_from_1
from edgesv.units import Arrays
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SpeechDetector

KIND = "background model"
Mixture = SupervectorModel | LikelihoodModel


def identity_of(data: bytes) -> str:
    """Tells background models apart, so that a voiceprint is never scored with another's."""
    return f"{zlib.crc32(data):08x}"


@dataclass(frozen=True)
class Background:
    settings: MixtureSettings
    frame_processor: FrameProcessor
    detector: SpeechDetector
    mixtures: list[Mixture]
    calibration: Calibration
    confirm: ConfirmFit | None = None

    @property
    def features(self) -> FeatureSettings:
        return self.frame_processor.settings

    def to_bytes(self) -> bytes:
        streams = [one.extractor.adapter.features.stream for one in self.mixtures if isinstance(one, SupervectorModel)]
        header = {
            "features": self.features,
            "mixture": self.settings,
            "streams": streams,
            "calibration": self.calibration,
        }
        arrays = nested("speech", self.detector.to_arrays()) | (self.confirm.to_arrays() if self.confirm else {})
        for number, mixture in enumerate(self.mixtures):
            arrays |= nested(f"mixture_{number}", mixture.to_arrays())
        header["confirm"] = self.confirm and self.confirm.calibration
        return pack(KIND, header, quantised(arrays), version=2)

    @classmethod
    def from_bytes(cls, data: bytes, label: object) -> "Background":
        with unpack(data, KIND, label, [background_from_1]) as (header, arrays):
            settings = msgspec.convert(header["mixture"], MixtureSettings)
            processor = FrameProcessor(msgspec.convert(header["features"], FeatureSettings))
            detector = SpeechDetector.from_arrays(under("speech", arrays))
            calibration = msgspec.convert(header["calibration"], Calibration)
            mixtures = _mixtures(processor, settings, header, arrays)
            return cls(settings, processor, detector, mixtures, calibration, ConfirmFit.from_parts(header, arrays))


def _mixtures(
    processor: FrameProcessor, settings: MixtureSettings, header: dict[str, Any], arrays: Arrays
) -> list[Mixture]:
    if settings.method == "likelihood":
        ubm = AlphaGmm.from_arrays(under("mixture_0", arrays))
        return [LikelihoodModel(CepstralFeatures(processor.front_end, settings), settings, ubm)]
    mixtures: list[Mixture] = []
    for number, stream in enumerate(msgspec.convert(header["streams"], list[Stream])):
        features, own = VoiceFeatures(processor.front_end, stream, settings), under(f"mixture_{number}", arrays)
        mixtures.append(SupervectorModel(SupervectorExtractor.from_arrays(features, own), Normaliser.from_arrays(own)))
    return mixtures
