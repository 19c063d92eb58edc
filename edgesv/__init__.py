"""A speaker verifier for small devices.

verifier = Home("path/to/home").verifier()
for block in blocks:  # mono, 16 kHz, any size
    for decision in verifier.process(block):
        print(decision.outcome, decision.speaker)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgesv.audio.files import read_audio, stream_audio
    from edgesv.errors import EdgesvError
    from edgesv.home.bundle import Bundle
    from edgesv.home.creation import create_home
    from edgesv.home.export_file import load_export
    from edgesv.home.home import Home
    from edgesv.train.enrolment import enroll
    from edgesv.verify.decision import Decision
    from edgesv.verify.verifier import Verifier

__all__ = [
    "Bundle",
    "Decision",
    "EdgesvError",
    "Home",
    "Verifier",
    "create_home",
    "enroll",
    "load_export",
    "read_audio",
    "stream_audio",
]

# Imported on first use, so that a command which touches no audio does not wait for NumPy.
_MODULES = {
    "Bundle": "home.bundle",
    "Decision": "verify.decision",
    "EdgesvError": "errors",
    "Home": "home.home",
    "Verifier": "verify.verifier",
    "create_home": "home.creation",
    "enroll": "train.enrolment",
    "load_export": "home.export_file",
    "read_audio": "audio.files",
    "stream_audio": "audio.files",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'edgesv' has no attribute {name!r}")
    return getattr(import_module(f"edgesv.{_MODULES[name]}"), name)
