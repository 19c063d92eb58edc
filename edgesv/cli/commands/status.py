import click
import msgspec

from edgesv.cli.options import home_option, json_option
from edgesv.cli.output import emit, local_time, say, table
from edgesv.door.system.status import read_status
from edgesv.store.home import Home


@click.command("status")
@home_option
@json_option
def command(home: Home, as_json: bool) -> None:
    """Show the running daemon's health."""
    status = read_status(home)
    if as_json:
        emit({"running": bool(status), **(msgspec.to_builtins(status) or {})})
    elif not status:
        say("The daemon is not running.")
    else:
        rows = {
            "Lock": "locked" if status.locked else "unlocked",
            "Door": {None: "no sensor", True: "open", False: "shut"}[status.door_open],
            "Microphone": status.microphone_problem or "hearing",
            "Noise": "unknown" if status.noise_dbfs is None else f"{status.noise_dbfs} dBFS",
            "Log": status.log_problem or "writable",
            "Lockout": "yes; end it with `edgesv clear-lockout`" if status.lockout else "no",
            "Clock": "set" if status.clock_set else "not set",
            "MQTT": {None: "not used", True: "connected", False: "not connected"}[status.mqtt_connected],
            "People": status.people,
        }
        table(["Daemon", f"running, as of {local_time(status.time_s)}"], rows.items())
