"""Spread work over the cores, in order and in bounded memory."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")
MOST_WORKERS = 8


class Progress(Protocol):
    def __call__(self, items: Iterable[T], description: str, total: int, /) -> Iterable[T]:
        """Pass `items` through, showing how far they have come."""


def no_progress(items: Iterable[T], description: str, total: int, /) -> Iterable[T]:
    return items


_work: Callable[[Any], Any]


def _adopt(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)


def _run(item: Any) -> Any:
    return _work(item)


def _in_order(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    workers = min(os.cpu_count() or 1, MOST_WORKERS, len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    # Forked workers share the models that `work` closes over, instead of each receiving a copy.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (work,)) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(_run, item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_parallel(work: Callable[[T], R], items: Sequence[T], description: str, progress: Progress) -> Iterable[R]:
    return progress(_in_order(work, items), description, len(items))
