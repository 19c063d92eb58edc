"""config.yaml: how one door is wired and how it behaves."""

import zoneinfo
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from edgesv.settings import Section
from edgesv.store.yaml_file import read_mapping, typed

FalseAcceptPercent = Annotated[float, Meta(ge=0.001, le=5)]
LONGEST_UNLOCK_S = 30


class Pin(Section, frozen=True, kw_only=True):
    gpio: Annotated[int, Meta(ge=0, le=511)]
    active: Literal["high", "low"]  # no default: a wrong guess would hold the door open


class Pins(Section, frozen=True, kw_only=True):
    chip: str | None = None
    relay: Pin | None = None
    led: Pin | None = None
    talk_button: Pin | None = None
    exit_button: Pin | None = None
    door_sensor: Pin | None = None

    def __post_init__(self) -> None:
        used = [pin.gpio for pin in (self.relay, self.led, self.talk_button, self.exit_button, self.door_sensor) if pin]
        if len(set(used)) < len(used):
            raise ValueError("Expected another `gpio` for each part")


class Sound(Section, frozen=True, kw_only=True):
    microphone: str | None = None
    channel: Annotated[int, Meta(ge=1, le=32)] = 1
    loudspeaker: str | None = None
    volume_percent: Annotated[float, Meta(ge=1, le=100)] = 60
    prompts: str | None = None


class Door(Section, frozen=True, kw_only=True):
    unlock_s: Annotated[float, Meta(ge=0.1, le=LONGEST_UNLOCK_S)] = 4
    held_open_s: Annotated[float, Meta(ge=1, le=3600)] = 60
    let_recordings_open_the_door: bool = False
    any_speech_starts_an_attempt: bool = False
    learn_voices: bool = True
    second_factor: Literal["none", "presence", "approval"] = "none"


class Time(Section, frozen=True, kw_only=True):
    zone: str | None = None
    clock_has_battery: bool = False

    def __post_init__(self) -> None:
        try:
            self.tzinfo()
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"Expected a `zone` such as Europe/Paris, got {self.zone!r}") from None

    def tzinfo(self) -> zoneinfo.ZoneInfo | None:
        """None is the system's zone."""
        return zoneinfo.ZoneInfo(self.zone) if self.zone else None


class Retention(Section, frozen=True, kw_only=True):
    keep_days: Annotated[int, Meta(ge=1, le=36500)] = 90
    keep_entries: Annotated[int, Meta(ge=100, le=10**8)] = 1_000_000
    keep_audio: bool = False


class Mqtt(Section, frozen=True, kw_only=True):
    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] = 8883
    tls: bool = True
    ca_file: str | None = None
    username: str | None = None
    password_file: str | None = None
    door_id: Annotated[str, Meta(pattern=r"^[a-z0-9_]{1,32}\Z")] = "door"
    remote_unlock: bool = False
    publish_heard: bool = False


class Config(Section, frozen=True, kw_only=True):
    version: Annotated[int, Meta(ge=1, le=1)] = 1
    false_accept_percent: FalseAcceptPercent = 0.1
    sound: Sound = field(default_factory=Sound)
    door: Door = field(default_factory=Door)
    pins: Pins = field(default_factory=Pins)
    time: Time = field(default_factory=Time)
    log: Retention = field(default_factory=Retention)
    mqtt: Mqtt | None = None

    def __post_init__(self) -> None:
        if self.door.second_factor != "none" and not self.mqtt:
            raise ValueError("`door.second_factor` needs an `mqtt` section, which is how the answer arrives")


def load_config(path: Path) -> Config:
    return typed(read_mapping(path), Config, path)
