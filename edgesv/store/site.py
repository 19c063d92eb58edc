"""site.npz: which models a home was made with, and what was measured at its door."""

from dataclasses import dataclass

import msgspec

from edgesv.decision.calibration import Calibration
from edgesv.store.archive import nested, pack, under, unpack
from edgesv.store.background import ConfirmFit
from edgesv.vad.noise_model import NoiseModel

KIND = "site file"


@dataclass(frozen=True)
class Site:
    background_id: str
    confirm: ConfirmFit | None = None
    calibration: Calibration | None = None
    noise: NoiseModel | None = None

    def to_bytes(self) -> bytes:
        header = {
            "background_id": self.background_id,
            "confirm": self.confirm and self.confirm.calibration,
            "calibration": self.calibration,
        }
        arrays = self.confirm.to_arrays() if self.confirm else {}
        return pack(KIND, header, arrays | (nested("noise", self.noise.to_arrays()) if self.noise else {}))

    @classmethod
    def from_bytes(cls, data: bytes, label: object) -> "Site":
        with unpack(data, KIND, label) as (header, arrays):
            noise = under("noise", arrays)
            return cls(
                header["background_id"],
                ConfirmFit.from_arrays(arrays, header["confirm"]),
                msgspec.convert(header["calibration"], Calibration | None),
                NoiseModel.from_arrays(noise) if noise else None,
            )
