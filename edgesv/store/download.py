"""Fetch a named confirm model, once, against a pinned hash."""

from dataclasses import dataclass
from pathlib import Path

import platformdirs

from edgesv.errors import ModelError, needs_extra

TIMEOUT_S = 30


@dataclass(frozen=True)
class Pinned:
    url: str
    sha256: str


PINNED = {
    "campplus": Pinned(
        "https://huggingface.co/csukuangfj/speaker-embedding-models/resolve/0743f301363dec56491a490f6d6cbc9d67f9a3bf/"
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    )
}


def confirm_model_file(name_or_file: str, progress_bar: bool = False) -> Path:
    if name_or_file not in PINNED:
        if not Path(name_or_file).is_file():
            raise ModelError(f"{name_or_file}: no such file, and not one of the named models ({', '.join(PINNED)})")
        return Path(name_or_file)
    with needs_extra("confirm"):
        import pooch

    pinned = PINNED[name_or_file]
    path = platformdirs.user_cache_path("edgesv") / pinned.url.rsplit("/", 1)[1]
    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(progressbar=progress_bar, timeout=TIMEOUT_S, chunk_size=2**16)
    try:
        pooch.retrieve(pinned.url, f"sha256:{pinned.sha256}", path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        # Some of requests' errors are both kinds. Their text can hold a proxy's password.
        cause = type(error).__name__ if isinstance(error, OSError) else "what arrived does not match its pinned hash"
        raise ModelError(
            f"could not download {name_or_file} ({cause});"
            f" fetch {pinned.url} (sha256 {pinned.sha256}) and put it at {path}"
        ) from error
    return path
