"""A home is the folder that holds one door's whole state."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from edgesv.errors import EnrolmentError, StorageError
from edgesv.store.config import Config, load_config
from edgesv.store.files import move_up, storage_errors
from edgesv.store.log import Log
from edgesv.store.people import People, clean_name

if TYPE_CHECKING:
    from edgesv.decision.verifier import Verifier
    from edgesv.dialogue.dialogue import Dialogue
    from edgesv.dialogue.sounds import Prompts
    from edgesv.store.bundle import Bundle


class Home:
    """The folder that holds one door's settings, models, people and log. Nothing is read until it is needed."""

    def __init__(self, path: Path | str | None = None) -> None:
        """With no `path`: $EDGESV_HOME, else the platform's data folder."""
        self.path = Path(path or os.environ.get("EDGESV_HOME") or platformdirs.user_data_dir("edgesv"))
        self.config_file = self.path / "config.yaml"
        self.profile_file = self.path / "profile.yaml"
        self.background_file = self.path / "background.npz"
        self.site_file = self.path / "site.npz"
        self.confirm_file = self.path / "confirm.onnx"
        self.people_file = self.path / "people.db"
        self.log_file = self.path / "log.db"
        self.prompts_file = self.path / "prompts.npz"
        self.rebuilding_folder = self.path / ".rebuilding"
        self.rebuilt_folder = self.path / "rebuilt"
        self.unfinished_mark = self.path / "unfinished"
        # These belong to a running daemon, and are not backed up.
        self.relay_file = self.path / "relay.json"
        self.status_file = self.path / "status.json"
        self.daemon_lock = self.path / "daemon.lock"
        self.microphone_lock = self.path / "microphone.lock"
        self.satellite_socket = self.path / "satellite.sock"

    def exists(self) -> bool:
        """Whether a whole home has been made at this path."""
        with storage_errors(self.path):
            return (self.config_file.exists() or self.people_file.exists()) and not self.unfinished_mark.exists()

    def require(self) -> "Home":
        """Raises StorageError unless it exists."""
        if not self.exists():
            raise StorageError(f"{self.path}: not an edgesv home; make one with `edgesv init`")
        if self.rebuilt_folder.exists():
            move_up(self.rebuilt_folder)  # a rebuild that was whole when it was interrupted
        return self

    def refuse_as_output(self, path: Path) -> None:
        if path.resolve().parent == self.require().path.resolve():
            raise StorageError(f"{path}: choose a place outside the home, whose own files must not be overwritten")

    def config(self) -> Config:
        """config.yaml as it is now. Raises ConfigError for a wrong setting."""
        return load_config(self.require().config_file)

    def people(self) -> People:
        """The database of people, to use in a `with`."""
        return People(self.require().people_file)

    def log(self, wait_s: float = 10) -> Log:
        """The audit log, to use in a `with`. A write waits up to `wait_s` for another process's."""
        return Log(self.require().log_file, wait_s)

    def bundle(self) -> "Bundle":
        """The models and people as they are now."""
        from edgesv.store.bundle import Bundle  # NumPy is loaded only by commands that touch audio

        return Bundle.from_home(self)

    def verifier(
        self, claim: str | None = None, expect: Sequence[int] | None = None, sample_rate: int = 16000
    ) -> "Verifier":
        """For one stream at `sample_rate` Hz. If given, only `claim` passes, and only saying the digits `expect`."""
        return self.bundle().verifier(claim, expect, sample_rate)

    def prompts(self) -> "Prompts":
        """The digits that the door speaks: `sound.prompts`, else those recorded for this home, else the shipped."""
        from edgesv.store.prompts import prompts_in_folder, stored_prompts

        if folder := self.config().sound.prompts:
            return prompts_in_folder(self.path / Path(folder).expanduser())
        return stored_prompts(self.prompts_file) if self.prompts_file.exists() else stored_prompts()

    def dialogue(self, sample_rate: int = 16000) -> "Dialogue":
        """The daemon's conversation with visitors, as the home is now. It hears `sample_rate` Hz, and plays 16 kHz."""
        with self.people() as people:
            aids = {person.name: person.aids for person in people.intact()}
        return self.bundle().dialogue(self.config(), self.prompts(), aids, sample_rate)

    def rename(self, old: str, new: str) -> None:
        """Change a person's name from `old` to `new`, in the log too. It can be run again if interrupted."""
        old, new = clean_name(old), clean_name(new)
        with self.people() as people, self.log() as log:
            if old in people or new not in people or not any(log.entries(person=old, last=1)):
                people.rename(old, new)
            log.rename(old, new)

    def remove(self, name: str) -> None:
        """Erase `name`'s models, recordings and clips, and the name from the log. Run it again if interrupted."""
        name = clean_name(name)
        with self.people() as people:
            if enrolled := people.erase(name):
                self._discard_unfinished_rebuild()
        with self.log() as log:
            if not (enrolled or any(log.entries(person=name, last=1))):
                log.checkpoint()
                raise EnrolmentError(f"{name} is not enrolled; `edgesv people` lists who is")
            log.erase(name)

    def remove_recordings(self, name: str) -> None:
        """Erase the enrolment recordings of `name`, who stays enrolled."""
        with self.people() as people:
            people.erase_recordings(clean_name(name))
        self._discard_unfinished_rebuild()

    def _discard_unfinished_rebuild(self) -> None:
        """A killed rebuild leaves a copy of everyone. A running one gives up anyway, once the people have changed."""
        shutil.rmtree(self.rebuilding_folder, ignore_errors=True)
