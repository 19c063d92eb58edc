"""Read recordings as the pipeline wants them: one channel of float32 at 16 kHz."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

STANDARD_INPUT = "-"
AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".sph", ".au", ".caf", ".w64"}
# Phones record these. They are listed so that they are reported as unreadable rather than passed over.
UNREADABLE_SUFFIXES = {".m4a", ".aac", ".wma", ".amr", ".webm"}
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 8000, 384000
FILE_CHUNK_S, PIPE_CHUNK_S = 4.0, 0.08
LONGEST_WHOLE_S = 3600


def audio_files_in(folder: Path) -> list[Path]:
    """Recordings at any depth, in name order, without hidden or other stray files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES | UNREADABLE_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def recordings_among(paths: Iterable[Path]) -> list[Path]:
    """Files as they are given, and the recordings in any folders."""
    return [file for path in paths for file in (audio_files_in(path) if path.is_dir() else [path])]


def speaker_folders(folder: Path, keep_empty: bool = False) -> dict[str, list[Path]]:
    """Recordings by speaker, from `folder/<speaker>/...`."""
    if not folder.is_dir():
        raise AudioError(f"{folder}: no such folder")
    found = {path.name: audio_files_in(path) for path in sorted(folder.iterdir()) if path.is_dir()}
    speakers = {
        name: files for name, files in found.items() if (files or keep_empty) and not name.startswith((".", "__MACOSX"))
    }
    if not any(speakers.values()):
        raise AudioError(f"{folder}: no recordings found; expected one folder a person, with audio files in each")
    return speakers


def stream_audio(path: Path | str) -> Iterator[Floats]:
    """The recording in chunks, in constant memory. `-` is a WAV stream on standard input."""
    piped = str(path) == STANDARD_INPUT
    try:
        # Python opens the file because its errors name the cause, and libsndfile's do not.
        with (
            sys.stdin.buffer if piped else Path(path).open("rb") as raw,
            soundfile.SoundFile(raw.fileno(), closefd=False) as file,
        ):
            yield from _chunks(file, PIPE_CHUNK_S if piped else FILE_CHUNK_S, str(path))
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise AudioError(f"{path}: empty, damaged or not WAV, FLAC, Ogg or MP3 audio ({cause})") from error
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error


def _chunks(file: soundfile.SoundFile, chunk_s: float, label: str) -> Iterator[Floats]:
    if not LOWEST_RATE_HZ <= file.samplerate <= HIGHEST_RATE_HZ:
        raise AudioError(f"{label}: {file.samplerate} Hz is outside {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz")
    resample = Resampler(file.samplerate)
    energies = np.zeros(file.channels)
    empty = True
    while len(chunk := file.read(round(chunk_s * file.samplerate), "float32", always_2d=True)):
        empty = False
        if not np.isfinite(chunk).all():
            raise AudioError(f"{label}: holds samples that are not numbers (NaN or infinity)")
        if file.channels > 1:  # The liveliest channel: a mix would cancel an inverted one.
            energies += [channel.var(dtype=float) for channel in chunk.T]
        yield resample(chunk[:, energies.argmax()])
    if empty:
        raise AudioError(f"{label}: holds no samples")
    yield resample(np.zeros(0, np.float32), last=True)


def read_audio(path: Path | str) -> Floats:
    chunks, samples = [], 0
    for chunk in stream_audio(path):
        chunks.append(chunk)
        samples += len(chunk)
        if samples > LONGEST_WHOLE_S * RATE_HZ:
            raise AudioError(f"{path}: longer than {LONGEST_WHOLE_S // 60} minutes; cut it into shorter files")
    return np.concatenate(chunks)


def stream_blocks(path: Path | str, block_ms: int) -> Iterator[Floats]:
    """The recording in blocks as a microphone would deliver them."""
    size = block_ms * RATE_HZ // 1000
    for chunk in stream_audio(path):
        for start in range(0, len(chunk), size):
            yield chunk[start : start + size]


class Resampler:
    """Brings one stream to the pipeline's rate."""

    def __init__(self, rate_hz: float) -> None:
        self._stream = None if rate_hz == RATE_HZ else soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def __call__(self, samples: Floats, last: bool = False) -> Floats:
        return self._stream.resample_chunk(np.ascontiguousarray(samples), last) if self._stream else samples
