"""What is known of a confirm model."""

from dataclasses import dataclass
from typing import Any

import msgspec

from edgesv.decision.calibration import Calibration
from edgesv.speaker.normalisation import Normaliser
from edgesv.store.archive import nested, pack, quantised, read_model_file, under, unpack
from edgesv.store.shipped import DATA
from edgesv.units import Arrays, Floats

KIND = "confirm model's fit"
CAMPPLUS_FILE = DATA / "campplus.npz"


@dataclass(frozen=True)
class ConfirmFit:
    """With no calibration, the model opens nothing."""

    fingerprint: Floats
    normaliser: Normaliser
    calibration: Calibration | None

    def to_arrays(self) -> Arrays:
        return nested("confirm", {"fingerprint": self.fingerprint, **self.normaliser.to_arrays()})

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: Arrays) -> "ConfirmFit | None":
        if not (own := under("confirm", arrays)):
            return None
        return cls(
            own["fingerprint"], Normaliser.from_arrays(own), msgspec.convert(header["confirm"], Calibration | None)
        )

    def to_bytes(self) -> bytes:
        return pack(KIND, {"confirm": self.calibration}, quantised(self.to_arrays()))


def campplus_fit() -> ConfirmFit:
    with unpack(read_model_file(CAMPPLUS_FILE), KIND, CAMPPLUS_FILE) as parts:
        fit = ConfirmFit.from_parts(*parts)
    assert fit
    return fit
