"""A home is the folder that holds one door's whole state."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from edgesv.errors import EnrolmentError, StorageError
from edgesv.store.config import Config, load_config
from edgesv.store.files import storage_errors
from edgesv.store.log import Log
from edgesv.store.people import People, clean_name

if TYPE_CHECKING:
    from edgesv.decision.verifier import Verifier
    from edgesv.dialogue.dialogue import Dialogue
    from edgesv.dialogue.sounds import Prompts
    from edgesv.store.bundle import Bundle


class Home:
    def __init__(self, path: Path | str | None = None) -> None:
        """With no path: $EDGESV_HOME, else the platform's data folder."""
        self.path = Path(path or os.environ.get("EDGESV_HOME") or platformdirs.user_data_dir("edgesv"))
        self.config_file = self.path / "config.yaml"
        self.profile_file = self.path / "profile.yaml"
        self.background_file = self.path / "background.npz"
        self.site_file = self.path / "site.npz"
        self.confirm_file = self.path / "confirm.onnx"
        self.people_file = self.path / "people.db"
        self.log_file = self.path / "log.db"
        self.unfinished_mark = self.path / "unfinished"
        # These belong to a running daemon, and are not backed up.
        self.relay_file = self.path / "relay.json"
        self.status_file = self.path / "status.json"
        self.daemon_lock = self.path / "daemon.lock"
        self.microphone_lock = self.path / "microphone.lock"

    def exists(self) -> bool:
        with storage_errors(self.path):
            return (self.config_file.exists() or self.people_file.exists()) and not self.unfinished_mark.exists()

    def require(self) -> "Home":
        if not self.exists():
            raise StorageError(f"{self.path}: not an edgesv home; make one with `edgesv init`")
        return self

    def refuse_as_output(self, path: Path) -> None:
        if path.resolve().parent == self.require().path.resolve():
            raise StorageError(f"{path}: choose a place outside the home, whose own files must not be overwritten")

    def config(self) -> Config:
        return load_config(self.require().config_file)

    def people(self) -> People:
        return People(self.require().people_file)

    def log(self, wait_s: float = 10) -> Log:
        return Log(self.require().log_file, wait_s)

    def bundle(self) -> "Bundle":
        """The models and people as they are now."""
        from edgesv.store.bundle import Bundle  # NumPy is loaded only by commands that touch audio

        return Bundle.from_home(self)

    def verifier(self, claim: str | None = None, expect: Sequence[int] | None = None) -> "Verifier":
        return self.bundle().verifier(claim, expect)

    def prompts(self) -> "Prompts":
        from edgesv.dialogue.sounds import Prompts

        folder = self.config().sound.prompts
        return Prompts(self.path / Path(folder).expanduser() if folder else None)

    def dialogue(self) -> "Dialogue":
        """The daemon's conversation with visitors, for the people and the settings as they are now."""
        return self.bundle().dialogue(self.config(), self.prompts())

    def remove(self, name: str) -> None:
        """Erase a person's models and clips, and their name from the log. It can be run again if interrupted."""
        name = clean_name(name)
        with self.people() as people:
            enrolled = people.erase(name)
        with self.log() as log:
            if not (enrolled or any(log.entries(person=name, last=1))):
                log.checkpoint()
                raise EnrolmentError(f"{name} is not enrolled; `edgesv people` lists who is")
            log.erase(name)
