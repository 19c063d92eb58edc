"""Pass a satellite's commands to an enrolment that was started from the command line, through a socket in the home."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from edgesv.errors import EnrolmentError
from edgesv.store.files import storage_errors
from edgesv.store.home import Home
from edgesv.units import Floats

PATIENCE_S, SENDING_S = 120, 5


def handed_over(home: Home, sender: str, samples: Floats) -> bool:
    """False if nobody is enrolling."""
    with socket.socket(socket.AF_UNIX) as channel:
        channel.settimeout(SENDING_S)
        try:
            channel.connect(str(home.satellite_socket))
            channel.sendall(f"{sender}\n".encode() + samples.astype(np.float32).tobytes())
        except OSError:
            return False
    return True


@contextmanager
def commands_for_enrolment(home: Home) -> Iterator[Iterator[tuple[str, Floats]]]:
    """Each command's sender and samples."""

    def commands() -> Iterator[tuple[str, Floats]]:
        while True:
            try:
                with listener.accept()[0] as channel, channel.makefile("rb") as file:
                    sender, data = file.readline().decode().strip(), file.read()
            except TimeoutError:
                raise EnrolmentError(
                    f"no command came for {PATIENCE_S} s; is `edgesv serve` running on this home?"
                ) from None
            yield sender, np.frombuffer(data, np.float32, len(data) // 4)

    with socket.socket(socket.AF_UNIX) as listener:
        with storage_errors(home.satellite_socket):
            home.satellite_socket.unlink(missing_ok=True)
            listener.bind(str(home.satellite_socket))
            home.satellite_socket.chmod(0o600)
        try:
            listener.listen()
            listener.settimeout(PATIENCE_S)
            yield commands()
        finally:
            home.satellite_socket.unlink(missing_ok=True)
