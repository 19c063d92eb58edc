"""The numbers that a profile chooses for the features and the mixtures. A model fits only those it was trained with."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A part of a YAML file, in which an unknown key is an error."""


class FeatureSettings(Section, frozen=True, kw_only=True):
    window_ms: Annotated[int, Meta(ge=20, le=32)]
    pre_emphasis: Annotated[float, Meta(ge=0, le=1)]
    filters: Annotated[int, Meta(ge=20, le=96)]
    low_hz: Annotated[float, Meta(ge=0, le=500)]
    high_hz: Annotated[float, Meta(ge=3000, le=8000)]
    hurst_window: Literal["raw", "shared"]


class MixtureSettings(Section, frozen=True, kw_only=True):
    method: Literal["likelihood", "supervector"]
    cepstra: Annotated[int, Meta(ge=1, le=60)]
    components: Annotated[int, Meta(ge=1, le=512)]
    alpha: Annotated[float, Meta(ge=-20, lt=1)]
    hurst: bool = True
    coloured_noise: bool = True
    max_rule: bool = True

    def __post_init__(self) -> None:
        if self.method == "likelihood" and self.cepstra > 12:
            raise ValueError("`likelihood` takes at most 12 `cepstra`, which is what the noise model covers")
        if self.method == "supervector" and not self.coloured_noise:
            raise ValueError("only `likelihood` can do without `coloured_noise`")
        if self.method == "supervector" and self.components > 128:
            raise ValueError("`supervector` takes at most 128 `components`")
