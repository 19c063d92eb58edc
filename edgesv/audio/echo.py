"""Find the door's own sound in what the microphone heard."""

import numpy as np

from edgesv.units import RATE_HZ, Floats

LEAST_HEARD_S = 0.4
BAND_HZ = (200, 4000)
PEAK_SPREADS = 18  # another voice saying the same words reaches 5 to 15, and an echo mostly over 30


def echo_end_sample(heard: Floats, played: Floats) -> int | None:
    """Where `played` ends, which may be after `heard` does. Phase alone finds it (GCC-PHAT), whatever the room."""
    size, least = 1 << (len(heard) + len(played)).bit_length(), round(LEAST_HEARD_S * RATE_HZ)
    if min(len(heard), len(played)) <= least:
        return None
    cross, hertz = np.fft.rfft(heard, size) * np.fft.rfft(played[::-1], size), np.fft.rfftfreq(size, 1 / RATE_HZ)
    cross *= ((hertz > BAND_HZ[0]) & (hertz < BAND_HZ[1])) / (np.abs(cross) + 1e-20)
    match = np.abs(np.fft.irfft(cross))[least : len(heard) + len(played) - least]
    return least + int(match.argmax()) if match.max() > PEAK_SPREADS * np.sqrt(np.square(match).mean()) else None
