"""Printing. What users typed, or named their files, reaches a terminal only as text."""

import json
import shlex
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from edgesv.errors import EdgesvError
from edgesv.store.people import JOINERS


def plain(value: object) -> str:
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter in JOINERS else ascii(letter)[1:-1] for letter in text)


def say(line: object = "") -> None:
    click.echo(plain(line))


def complain(problem: object, label: str = "error") -> None:
    click.echo(f"{label}: {plain(problem)}", err=True)


def warn(problem: object) -> None:
    complain(problem, "warning")


def emit(record: Mapping[str, object]) -> None:
    click.echo(json.dumps(record, default=str, allow_nan=False))


def command_line() -> str:
    return shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])


def local_time(unix_s: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(unix_s))


def _columns(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text if not unicodedata.combining(letter)
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned columns: they can be searched with grep, and thousands of rows print at once."""
    lines = [list(headings), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(_columns, column)) for column in zip(*lines, strict=True)]
    for at, line in enumerate(lines):
        cells = (cell + " " * (width - _columns(cell)) for cell, width in zip(line, widths, strict=True))
        click.secho("  ".join(cells).rstrip(), bold=at == 0)


class Failures:
    """Handle the good items, name each bad one, and exit non-zero at the end."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, problem: object) -> None:
        self.count += 1
        complain(problem)

    @contextmanager
    def noted(self, kind: type[EdgesvError] = EdgesvError, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except kind as error:
            self.add(f"{prefix}{error}")

    def exit(self) -> None:
        if self.count:
            sys.exit(1)
