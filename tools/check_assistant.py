"""Send speech through Home Assistant's own Wyoming code, `edgesv serve` and a real speech-to-text service.

In an environment of its own, with a Python that Home Assistant supports, and both services running:

    pip install homeassistant wyoming && python tools/check_assistant.py PORT A.wav B.wav ...

The files are 16-bit mono at 16 kHz. Its wyoming integration imports more packages; add those that it names.
"""

import asyncio
import sys
import wave
from collections.abc import AsyncIterator
from types import SimpleNamespace

from homeassistant.components import stt
from homeassistant.components.wyoming.data import WyomingService
from homeassistant.components.wyoming.stt import WyomingSttProvider
from homeassistant.const import __version__

FORMAT = (
    stt.AudioFormats.WAV,
    stt.AudioCodecs.PCM,
    stt.AudioBitRates(16),
    stt.AudioSampleRates(16000),
    stt.AudioChannels(1),
)


async def chunks(path: str) -> AsyncIterator[bytes]:
    with wave.open(path) as file:
        while chunk := file.readframes(160):
            yield chunk


async def check(port: int, paths: list[str]) -> None:
    service = await WyomingService.create("127.0.0.1", port)
    provider = WyomingSttProvider(SimpleNamespace(entry_id="check"), service)
    print(f"Home Assistant {__version__} sees {service.get_name()!r}, in {len(provider.supported_languages)} languages")
    for path in paths:
        print(path, await provider.async_process_audio_stream(stt.SpeechMetadata("en", *FORMAT), chunks(path)))


if __name__ == "__main__":
    asyncio.run(check(int(sys.argv[1]), sys.argv[2:]))
