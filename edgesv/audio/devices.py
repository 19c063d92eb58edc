"""Find sound devices by name. PortAudio is loaded here alone, and only when a device is wanted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from edgesv.errors import AudioError, EdgesvError, needs_extra

Direction = Literal["input", "output"]
COMMON_RATES_HZ = (48000, 44100, 32000, 16000, 96000, 24000, 22050, 11025, 8000)


def portaudio() -> Any:
    try:
        with needs_extra("door"):
            import sounddevice
    except OSError as error:
        raise AudioError(f"{error}; install it with `sudo apt install libportaudio2`") from error
    except EdgesvError:
        raise
    except Exception as error:  # its own PortAudioError, which a failed import leaves no way to name
        raise AudioError(f"sound system: {error}") from error
    return sounddevice


@contextmanager
def device_errors(part: str) -> Iterator[Any]:
    sounddevice = portaudio()
    try:
        yield sounddevice
    except (sounddevice.PortAudioError, ValueError) as error:
        raise AudioError(f"{part}: {' '.join(str(error).split())}") from error


def rescan() -> None:
    """PortAudio reads its device list once, so it is restarted to see a device that moved or came late."""
    with device_errors("sound system") as sounddevice:
        sounddevice.stop()
        if sounddevice._initialized:
            sounddevice._terminate()
        sounddevice._initialize()


def device_names(direction: Direction) -> list[str]:
    with device_errors("sound system") as sounddevice:
        return [device["name"] for device in sounddevice.query_devices() if device[f"max_{direction}_channels"]]


def find_device(name: str | None, direction: Direction) -> dict[str, Any]:
    """An ambiguous name is an error that lists its candidates."""
    part = "microphone" if direction == "input" else "loudspeaker"
    if not device_names(direction):
        raise AudioError(f"{part}: none is connected, or another program has it")
    with device_errors(part) as sounddevice:
        return dict(sounddevice.query_devices(name, direction))


def working_rate_hz(device: dict[str, Any], direction: Direction, channels: int) -> int:
    """PortAudio gives one default rate for both directions, which a device may only play at."""
    sounddevice, default_hz = portaudio(), int(device["default_samplerate"])
    check = sounddevice.check_input_settings if direction == "input" else sounddevice.check_output_settings
    for rate_hz in (default_hz, *COMMON_RATES_HZ):
        with suppress(sounddevice.PortAudioError):
            check(device["index"], channels, "float32", samplerate=rate_hz)
            return rate_hz
    return default_hz  # opening it will say what is wrong
