"""Keep NumPy's matrix library to one thread while edgesv computes, and leave the caller's setting as it was."""

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
R = TypeVar("R")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def on_one_thread(work: Callable[P, R]) -> Callable[P, R]:
    """The matrices are small, so further threads only spin. Limiting is too slow to do for every block."""

    @wraps(work)
    def limited(*args: P.args, **kwargs: P.kwargs) -> R:
        if all(library.num_threads == 1 for library in _libraries().lib_controllers):
            return work(*args, **kwargs)
        with _libraries().limit(limits=1):
            return work(*args, **kwargs)

    return limited
