"""Follow who is enrolled, however people.db is changed."""

from edgesv.errors import StorageError
from edgesv.store.home import Home
from edgesv.store.people import Model, Person


class Roster:
    def __init__(self, home: Home) -> None:
        self._home, self._people = home, home.people()
        self._revision: tuple[int, int] | None = None
        self._is_news = False

    def _follow(self) -> None:
        """A file that was renamed or copied over this one needs a new connection."""
        try:
            self._people.require_in_place()
            if self._people.revision == self._revision:
                return
        except StorageError:
            pass
        people = self._home.people()
        self.close()
        self._people, self._revision, self._is_news = people, people.revision, True

    def changed(self) -> list[Person] | None:
        """Everyone, if anything has changed since the last call."""
        self._follow()
        is_news, self._is_news = self._is_news, False
        return self._people.intact() if is_news else None

    def __contains__(self, name: object) -> bool:
        self._follow()
        return name in self._people

    def store_learnt(self, name: str, model: Model) -> None:
        """Unless the people have changed since they were loaded: this one may have been enrolled anew."""
        self._follow()
        if not self._is_news:
            self._people.update(name, [model], dropping=["learnt"])
            self._is_news = True

    def close(self) -> None:
        self._people.connection.close()
