"""A second process, which locks the door when the relay's owner is killed or stopped. It needs no systemd."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edgesv.errors import HardwareError

OVERDUE_S = 0.5
# It waits on a pipe, which the kernel closes even after SIGKILL. A pin has one owner, so an owner who lets a pulse run
# over is woken, and failing that is killed.
SCRIPT = """
owner=$1; shift
ends_within() { timeout "$1" sh -c 'read -r word'; [ $? -ne 124 ]; }
while read -r word; do
    [ "$word" = released ] && exit
    ends_within "$word" || { kill -CONT "$owner"; ends_within 1; } || { kill -KILL "$owner"; cat; }
done
exec "$@"
"""


class Guard:
    def __init__(self, pipe: int) -> None:
        self._pipe = pipe

    def pulse_begins(self, seconds: float) -> None:
        try:
            os.write(self._pipe, f"{seconds + OVERDUE_S:.2f}\n".encode())
        except OSError as error:
            raise HardwareError("the process that guards the relay has gone, so it was not pulsed") from error

    def pulse_ended(self) -> None:
        with suppress(OSError):
            os.write(self._pipe, b"ended\n")


@contextmanager
def guarding(home_path: Path) -> Iterator[Guard]:
    relocking = [sys.executable, "-P", "-m", "edgesv", "relock", "--home", str(home_path.resolve())]
    command = ["/bin/sh", "-c", SCRIPT, "sh", str(os.getpid()), *relocking]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as shell:
        assert shell.stdin
        yield Guard(shell.stdin.fileno())
        shell.communicate(b"released\n")
