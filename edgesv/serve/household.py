"""One copy of the models for every satellite, which follows the home as it changes."""

import threading

from edgesv.store.bundle import Bundle
from edgesv.store.files import storage_errors
from edgesv.store.home import Home


class Household:
    def __init__(self, home: Home) -> None:
        self._home, self._turn = home, threading.Lock()
        self._stamps = self._stamped()
        self._bundle = home.bundle().fit_to_guard(home.profile_file)

    def _stamped(self) -> list[object]:
        home = self._home.require()
        with home.people():  # which makes the file, or migrates it, before it is looked at
            pass
        with storage_errors(home.path):
            found = [path.stat() for path in (home.people_file, home.site_file, home.config_file)]
        return [(one.st_ino, one.st_ctime_ns, one.st_size) for one in found]

    def bundle(self) -> Bundle:
        with self._turn:
            if (stamps := self._stamped()) != self._stamps:
                only_people = stamps[1:] == self._stamps[1:]
                bundle = self._bundle.with_people_of(self._home) if only_people else self._home.bundle()
                self._bundle = bundle.fit_to_guard(self._home.profile_file)
                self._stamps = stamps
            return self._bundle

    def is_suspended(self, name: str) -> bool:
        """Hours are the door's, but someone who is suspended, or has just been erased, is nobody here either."""
        with self._home.people() as people:
            return name not in people or people.one(name).access.suspended
