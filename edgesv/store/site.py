"""site.npz: which models a home was made with, and what was measured at its door."""

from dataclasses import dataclass
from functools import partial

import msgspec

from edgesv.decision.door_offset import SiteOffset
from edgesv.store.archive import nested, pack, quantised, under, unpack
from edgesv.store.confirm_fit import ConfirmFit
from edgesv.store.migrations import site_from_1
from edgesv.vad.noise_model import NoiseModel

KIND = "site file"


@dataclass(frozen=True)
class Site:
    background_id: str
    confirm: ConfirmFit | None = None
    offset: SiteOffset | None = None
    noise: NoiseModel | None = None

    def to_bytes(self) -> bytes:
        header = {
            "background_id": self.background_id,
            "confirm": self.confirm and self.confirm.calibration,
            "offset": self.offset,
        }
        arrays = quantised(self.confirm.to_arrays()) if self.confirm else {}
        return pack(KIND, header, arrays | (nested("noise", self.noise.to_arrays()) if self.noise else {}), version=2)

    @classmethod
    def from_bytes(cls, data: bytes, background_data: bytes, label: object) -> "Site":
        with unpack(data, KIND, label, [partial(site_from_1, background_data=background_data)]) as (header, arrays):
            noise = under("noise", arrays)
            return cls(
                header["background_id"],
                ConfirmFit.from_parts(header, arrays),
                msgspec.convert(header["offset"], SiteOffset | None),
                NoiseModel.from_arrays(noise) if noise else None,
            )
