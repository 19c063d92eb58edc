"""Run a command, and send it a signal at its nth step that writes anything: killed.py N SIGNAL PROGRAM ARGS..."""

import os
import sqlite3
import sys
from itertools import count

from edgesv.cli import main
from edgesv.door.fake_pins import FakePins

_, nth, signal_number, *sys.argv = sys.argv
steps, connect = count(1), sqlite3.connect


def step():
    if next(steps) == int(nth):
        print("signalled", flush=True)
        os.kill(os.getpid(), int(signal_number))


def stepping(function):
    def wrapped(*args, **kwargs):
        step()
        result = function(*args, **kwargs)
        step()
        return result

    return wrapped


def traced(*args, **kwargs):
    connection = connect(*args, **kwargs)
    connection.set_trace_callback(
        lambda sql: sql.startswith(("INSERT", "UPDATE", "DELETE FROM m", "COMMIT")) and step()
    )
    return connection


sqlite3.connect, os.replace, FakePins.drive = traced, stepping(os.replace), stepping(FakePins.drive)
getattr(main, sys.argv[0])()
