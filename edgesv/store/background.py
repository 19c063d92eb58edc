"""What is learnt once from many speakers, before anyone enrols."""

import zlib
from dataclasses import dataclass

import msgspec

from edgesv.decision.calibration import Calibration
from edgesv.features.voice import VoiceFeatures
from edgesv.gmm.alpha_gmm import AlphaGmm
from edgesv.settings import FeatureSettings, MixtureSettings
from edgesv.speaker.gmm_ubm import CepstralFeatures, LikelihoodModel
from edgesv.speaker.mixture import Mixture
from edgesv.speaker.supervector import SupervectorModel
from edgesv.store.archive import nested, pack, quantised, under, unpack
from edgesv.units import Arrays, Floats
from edgesv.vad.frame_processor import FrameProcessor
from edgesv.vad.max_rule import SpeechDetector

KIND = "background model"


def identity_of(data: bytes) -> str:
    """Tells background models apart, so that a voiceprint is never scored with another's."""
    return f"{zlib.crc32(data):08x}"


@dataclass(frozen=True)
class ConfirmFit:
    """What is known of one confirm model. With no calibration, it opens nothing."""

    fingerprint: Floats
    cohort: Floats
    calibration: Calibration | None

    def to_arrays(self) -> Arrays:
        return nested("confirm", {"fingerprint": self.fingerprint, "cohort": self.cohort})

    @classmethod
    def from_arrays(cls, arrays: Arrays, calibration: object) -> "ConfirmFit | None":
        own = under("confirm", arrays)
        return cls(own["fingerprint"], own["cohort"], msgspec.convert(calibration, Calibration | None)) if own else None


@dataclass(frozen=True)
class Background:
    features: FeatureSettings
    settings: MixtureSettings
    frame_processor: FrameProcessor
    detector: SpeechDetector
    mixture: Mixture
    calibration: Calibration
    confirm: ConfirmFit | None = None

    def to_bytes(self) -> bytes:
        header = {"features": self.features, "mixture": self.settings, "calibration": self.calibration}
        arrays = {
            **nested("speech", self.detector.speech.to_arrays()),
            **nested("other", self.detector.other.to_arrays()),
            **nested("mixture", self.mixture.to_arrays()),
            **(self.confirm.to_arrays() if self.confirm else {}),
        }
        return pack(KIND, {**header, "confirm": self.confirm and self.confirm.calibration}, quantised(arrays))

    @classmethod
    def from_bytes(cls, data: bytes, label: object) -> "Background":
        with unpack(data, KIND, label) as (header, arrays):
            features = msgspec.convert(header["features"], FeatureSettings)
            settings = msgspec.convert(header["mixture"], MixtureSettings)
            frame_processor, own = FrameProcessor(features), under("mixture", arrays)
            mixture: Mixture = (
                SupervectorModel.from_arrays(
                    VoiceFeatures(frame_processor.front_end, settings.cepstra, settings.hurst), own
                )
                if settings.method == "supervector"
                else LikelihoodModel(
                    CepstralFeatures(frame_processor.front_end, settings), settings, AlphaGmm.from_arrays(own)
                )
            )
            detector = SpeechDetector(*(AlphaGmm.from_arrays(under(name, arrays)) for name in ("speech", "other")))
            calibration = msgspec.convert(header["calibration"], Calibration)
            confirm = ConfirmFit.from_arrays(arrays, header["confirm"])
            return cls(features, settings, frame_processor, detector, mixture, calibration, confirm)
