"""systemd: tell it that the daemon is alive, and write its unit."""

import grp
import os
import pwd
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from edgesv.errors import ConfigError
from edgesv.store.home import Home

UNIT = Path(__file__).parents[2] / "systemd" / "edgesv.service"
SERVE_UNIT = UNIT.with_name("edgesv-serve.service")
PASSWORD_CREDENTIAL = "mqtt-password"


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        # If systemd cannot be told, its watchdog restarts the daemon, which is the right remedy.
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


def _literal(path: Path | str) -> str:
    text = str(path)
    if not text.isprintable() or set(text) & set('"\\$'):
        raise ConfigError(f"{text!a}: systemd cannot be given a path with quotes, `$`, `\\` or control characters")
    return text.replace("%", "%%")


def drop_in(home: Home, serving: Sequence[str] = ()) -> str:
    """The service runs as the home's owner, who can then enrol people and read the log without sudo."""
    config, folder = home.config(), home.path.resolve()
    owner = pwd.getpwuid(folder.stat().st_uid)
    groups = {"audio", "gpio"} & {group.gr_name for group in grp.getgrall()}
    program = f'"{_literal(sys.executable)}" -P -m edgesv'
    lines = [
        "[Service]",
        f"User={owner.pw_name}",
        "StateDirectory=",
        f'Environment="EDGESV_HOME={_literal(folder)}"',
        f'ReadWritePaths="{_literal(folder)}"',
        "ExecStart=",
    ]
    if serving:
        lines.append(" ".join([f"ExecStart={program} serve", *(f'"{_literal(word)}"' for word in serving)]))
    else:
        lines += [f"ExecStart={program} run", "ExecStopPost=", f"ExecStopPost={program} relock"]
        lines += ["SupplementaryGroups=", f"SupplementaryGroups={' '.join(sorted(groups))}"]
    if config.mqtt and config.mqtt.password_file:
        password_file = folder / Path(config.mqtt.password_file).expanduser()
        lines.append(f"LoadCredential={PASSWORD_CREDENTIAL}:{_literal(password_file)}")
    return "\n".join(lines) + "\n"


def unit_files(home: Home, serving: Sequence[str] = ()) -> dict[str, str]:
    """By path below /etc/systemd/system, the unit first. With the options of `edgesv serve`, that service's."""
    unit = SERVE_UNIT if serving else UNIT
    return {unit.name: unit.read_text(), f"{unit.name}.d/home.conf": drop_in(home, serving)}
