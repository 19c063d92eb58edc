"""Read recordings as the pipeline wants them: one channel of float32 at 16 kHz."""

import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edgesv.audio.channel_choice import ChannelChoice
from edgesv.audio.resampler import Resampler, require_rate
from edgesv.errors import AudioError
from edgesv.units import RATE_HZ, Floats

if TYPE_CHECKING:
    from av import AudioFrame

STANDARD_INPUT = "-"
AUDIO_SUFFIXES = {
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".sph", ".au", ".caf", ".w64"),
    *(".m4a", ".mp4", ".aac", ".webm", ".mka", ".3gp", ".amr", ".wma"),
}
# FFmpeg also knows playlists, which would make it open other files and addresses.
CONTAINERS = "wav,w64,flac,ogg,mp3,mov,aac,matroska,amr,asf,aiff,nistsphere,au,caf"
UNHURRIED = {"max_size": "32768", "max_probe_packets": "1"}
PROMPT = {"probesize": "32", "max_probe_packets": "1"}  # else it reads seconds ahead before it gives any
LONGEST_WAV_BYTES = 2**31
FILE_CHUNK_S, PIPE_CHUNK_S = 4.0, 0.08
LONGEST_WHOLE_S = 3600


def audio_files_in(folder: Path) -> list[Path]:
    """Recordings at any depth, in name order, without hidden or other stray files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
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
    """The recording at `path` in chunks of mono 16 kHz samples, in constant memory. `-` is standard input."""
    import av  # here, so that a door which reads no file does not pay its memory

    warnings.filterwarnings("ignore", "The demuxer did not use")  # only WAV's takes all the options
    source = sys.stdin.fileno() if str(path) == STANDARD_INPUT else path
    try:
        # Python opens the file, so that no name is taken for an address.
        with (
            io.FileIO(source, closefd=source is path) as raw,
            av.open(raw, "r", container_options=_options(raw)) as file,
        ):
            if not file.streams.audio:
                raise AudioError(f"{path}: holds no sound")
            yield from _chunks(file.decode(audio=0), FILE_CHUNK_S if raw.seekable() else PIPE_CHUNK_S, str(path))
    except av.FFmpegError as error:
        raise AudioError(
            f"{path}: empty, damaged or not WAV, FLAC, Ogg, MP3, M4A or WebM audio ({error.strerror})"
        ) from error
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise AudioError(f"{path}: its rate or channels change part of the way through") from error


def _options(raw: io.FileIO) -> dict[str, str]:
    """What was written down a pipe cannot know its length. Other WAVs do, and may have tags after their samples."""
    piped = not raw.seekable()
    endless = piped or os.fstat(raw.fileno()).st_size >= LONGEST_WAV_BYTES or os.pread(raw.fileno(), 4, 0) == b"RF64"
    return {"format_whitelist": CONTAINERS, "ignore_length": str(int(endless)), **(PROMPT if piped else UNHURRIED)}


def _chunks(frames: Iterator["AudioFrame"], chunk_s: float, label: str) -> Iterator[Floats]:
    from av import AudioResampler

    if (first := next(frames, None)) is None:
        raise AudioError(f"{label}: holds no samples")
    rate_hz, channels = first.sample_rate, first.layout.nb_channels
    require_rate(rate_hz, label)
    as_floats = AudioResampler("flt", frame_size=round(chunk_s * rate_hz))
    choose, resample = ChannelChoice(channels, rate_hz), Resampler(rate_hz)
    for frame in chain([first], frames, [None]):
        for converted in as_floats.resample(frame):
            chunk = converted.to_ndarray().reshape(-1, channels).astype(np.float32)
            if not np.isfinite(chunk).all():
                raise AudioError(f"{label}: holds samples that are not numbers (NaN or infinity)")
            yield resample(choose(chunk))
    yield resample(np.zeros(0, np.float32), last=True)


def read_audio(path: Path | str) -> Floats:
    """The whole recording at `path`, of up to an hour, as mono float32 at 16 kHz. Raises AudioError with the cause."""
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
