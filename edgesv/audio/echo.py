"""Find the door's own sound in what the microphone heard."""

import numpy as np

from edgesv.units import RATE_HZ, Floats

LEAST_HEARD_S = 0.4
BAND_HZ = (200, 4000)
SIZE_STEP = 2**14  # a small multiple of it transforms fast
PEAK_SPREADS = 18  # another voice saying the same words reaches 5 to 15, and an echo mostly over 30


def echo_end_sample(heard: Floats, played: Floats) -> int | None:
    """Where `played` ends, which may be after `heard` does. Phase alone finds it (GCC-PHAT), whatever the room."""
    size, least = SIZE_STEP * ((len(heard) + len(played)) // SIZE_STEP + 1), round(LEAST_HEARD_S * RATE_HZ)
    if min(len(heard), len(played)) <= least:
        return None
    low, high = (hertz * size // RATE_HZ for hertz in BAND_HZ)
    ours, theirs = (np.fft.rfft(wave, size, norm="ortho")[:high] for wave in (played[::-1], heard))
    cross = ours * theirs
    cross /= np.abs(cross) + 1e-30
    cross[:low] = 0
    match = np.abs(np.fft.irfft(cross, size))[least : len(heard) + len(played) - least]
    return least + int(match.argmax()) if match.max() > PEAK_SPREADS * np.sqrt(np.square(match).mean()) else None
