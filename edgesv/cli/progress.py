"""Progress bars, on standard error and only on a terminal."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from edgesv.cli.output import plain
from edgesv.store.download import confirm_model_file

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int, /) -> Iterable[T]:
    if not sys.stderr.isatty() or total <= 1:
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    def tracked() -> Iterable[T]:
        # No refresh thread: workers are forked while the bar is up.
        console, to_terminal = Console(stderr=True), sys.stdout.isatty()
        with Progress(console=console, transient=True, auto_refresh=False, redirect_stdout=to_terminal) as bar:
            yield from bar.track(items, total, description=escape(plain(description)))

    return tracked()


def downloaded(name_or_file: str) -> Path:
    return confirm_model_file(name_or_file, progress_bar=sys.stderr.isatty())
