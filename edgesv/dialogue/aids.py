"""What one person needs in order to use the door."""

from msgspec import Struct

PATIENCE = 2


class Aids(Struct, frozen=True):
    """They apply only to an attempt that was started in this person's name, which nobody else can pass."""

    more_time: bool = False
    digits_to_phone: bool = False
    passphrase_only: bool = False  # with the door's second factor

    @property
    def patience(self) -> int:
        """How many times as long the door waits."""
        return PATIENCE if self.more_time or self.digits_to_phone else 1

    def __str__(self) -> str:
        return ", ".join(name.replace("_", " ") for name in self.__struct_fields__ if getattr(self, name))
