"""A profile says which pipeline a home runs, and what it may cost on the device."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from edgesv.errors import ConfigError
from edgesv.settings import FeatureSettings, MixtureSettings, Section
from edgesv.store.yaml_file import read_mapping, typed

SHIPPED_PROFILES = Path(__file__).parents[1] / "firmware_profiles"


class Budget(Section, frozen=True, kw_only=True):
    cpu_percent: Annotated[float, Meta(gt=0, le=100)]  # of one core, at a door that hears one utterance a minute
    memory_mib: Annotated[float, Meta(gt=0)]
    decision_ms: Annotated[float, Meta(gt=0)]


class Profile(Section, frozen=True, kw_only=True):
    version: Annotated[int, Meta(ge=1, le=1)] = 1
    features: FeatureSettings
    mixture: MixtureSettings
    engine: Literal["numpy", "onnx"] = "numpy"
    block_ms: Annotated[int, Meta(ge=10, le=80)] = 80
    confirm_model: str | None = None
    budget: Budget

    def __post_init__(self) -> None:
        if self.mixture.cepstra >= self.features.filters:
            raise ValueError("`mixture.cepstra` must be fewer than `features.filters`")

    def to_yaml(self) -> bytes:
        return msgspec.yaml.encode(self)


def shipped_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED_PROFILES.glob("*.yaml"))}


def _shipped(name: object, context: str) -> Path:
    profiles = shipped_profiles()
    if not isinstance(name, str) or name not in profiles:
        raise ConfigError(f"{context}: no such profile; the shipped ones are {', '.join(profiles)}")
    return profiles[name]


def _with_base(path: Path) -> dict[str, Any]:
    own = read_mapping(path)
    base = _with_base(_shipped(own.pop("extends"), f"{path}: `extends`")) if "extends" in own else {}
    for key, value in own.items():
        base[key] = base[key] | value if isinstance(value, dict) and isinstance(base.get(key), dict) else value
    return base


def load_profile(name_or_file: str | Path) -> Profile:
    is_file = Path(name_or_file).suffix or Path(name_or_file).name != str(name_or_file)
    path = Path(name_or_file) if is_file else _shipped(str(name_or_file), str(name_or_file))
    return typed(_with_base(path), Profile, path)
