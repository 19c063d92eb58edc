"""The one file format of every model: an npz of plain arrays, with a JSON header that holds its kind and version."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from edgesv.errors import ModelError
from edgesv.speaker.byte_matrix import ByteMatrix
from edgesv.units import Arrays

LARGEST_BYTES = 2**29
QUANTISE_FROM_VALUES = 50_000
STEPS_SUFFIX = ":steps"
Header = dict[str, Any]
Migration = Callable[[Header, Arrays], None]


def nested(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def quantised(arrays: Arrays) -> Arrays:
    """Large matrices in 8 bits, with a step for each row. `unpack` gives each as a ByteMatrix."""
    small = dict(arrays)
    for name, array in arrays.items():
        if array.ndim == 2 and array.size >= QUANTISE_FROM_VALUES:
            steps = (np.abs(array).max(axis=1, keepdims=True) / 127 + 1e-30).astype(np.float32)
            small |= {name: np.round(array / steps).astype(np.int8), name + STEPS_SUFFIX: steps}
    return small


def pack(kind: str, header: Header, arrays: Arrays, version: int = 1) -> bytes:
    text = msgspec.json.encode({"kind": kind, "version": version, **header})
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, header=np.frombuffer(text, np.uint8), **arrays)
    return buffer.getvalue()


def read_model_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ModelError(f"{path}: larger than {LARGEST_BYTES >> 20} MiB, which no model is")
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


@contextmanager
def unpack(
    data: bytes, kind: str, label: object, migrations: Sequence[Migration] = ()
) -> Iterator[tuple[Header, Arrays]]:
    """The header and arrays, at the newest version: `migrations` lead there from version 1.

    A part that the body of the `with` finds missing or misshapen is reported as damage.
    """
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            if archive.zip and sum(entry.file_size for entry in archive.zip.infolist()) > LARGEST_BYTES:
                raise ValueError(f"it unpacks to more than {LARGEST_BYTES >> 20} MiB")
            arrays = dict(archive)
        header = msgspec.json.decode(arrays.pop("header").tobytes())
        if header["kind"] != kind:
            raise ModelError(f"{label}: holds a {header['kind']}, not a {kind}")
        if header["version"] not in range(1, len(migrations) + 2):
            raise ModelError(f"{label}: format version {header['version']} needs a newer edgesv")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds values that are not numbers")
        for name in [name for name in arrays if name.endswith(STEPS_SUFFIX)]:
            matrix = name.removesuffix(STEPS_SUFFIX)
            steps = arrays.pop(name).reshape(len(arrays[matrix]))
            arrays[matrix] = ByteMatrix(arrays[matrix], steps)  # type: ignore[assignment]
        for migrate in migrations[header["version"] - 1 :]:
            migrate(header, arrays)
        yield header, arrays
    except (
        *(zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, EOFError, OSError, RuntimeError, MemoryError),
        *(LookupError, TypeError, ValueError, AttributeError),
    ) as error:
        raise ModelError(f"{label}: damaged, or not an edgesv {kind} ({error})") from error
