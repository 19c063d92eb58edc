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
    from edgesv.decision.decision import Decision
    from edgesv.decision.verifier import Verifier
    from edgesv.dialogue.dialogue import Dialogue
    from edgesv.dialogue.events import Event
    from edgesv.enrolment.comparison import Comparison, compare, embed
    from edgesv.enrolment.rebuild import move_person
    from edgesv.enrolment.sessions import enroll
    from edgesv.errors import EdgesvError
    from edgesv.export.npz import load_export
    from edgesv.store.bundle import Bundle
    from edgesv.store.creation import create_home
    from edgesv.store.home import Home

__all__ = [
    "Bundle",
    "Comparison",
    "Decision",
    "Dialogue",
    "EdgesvError",
    "Event",
    "Home",
    "Verifier",
    "compare",
    "create_home",
    "embed",
    "enroll",
    "load_export",
    "move_person",
    "read_audio",
    "stream_audio",
]

# Imported on first use, so that a command which touches no audio does not wait for NumPy.
_MODULES = {
    "Bundle": "store.bundle",
    "Comparison": "enrolment.comparison",
    "Decision": "decision.decision",
    "Dialogue": "dialogue.dialogue",
    "EdgesvError": "errors",
    "Event": "dialogue.events",
    "Home": "store.home",
    "Verifier": "decision.verifier",
    "compare": "enrolment.comparison",
    "create_home": "store.creation",
    "embed": "enrolment.comparison",
    "enroll": "enrolment.sessions",
    "load_export": "export.npz",
    "move_person": "enrolment.rebuild",
    "read_audio": "audio.files",
    "stream_audio": "audio.files",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'edgesv' has no attribute {name!r}")
    return getattr(import_module(f"edgesv.{_MODULES[name]}"), name)
