"""`@kernel`: numba compilation with a disk cache that is quick to load and never stale."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, `array[index(at)]` spares the test for a negative position.
index = np.uint64

_source_stamps: dict[str, int] = {}


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers. It runs without the GIL."""
    return _compiled(function)


def per_row(function: Function) -> Function:
    """A kernel that others call once per row. It may neither make nor return an array.

    Otherwise each call would count references to its arrays, which costs more than the work.
    """
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches a kernel's own file only, although it copies in the kernels that it calls.
        self._cache_file._source_stamp = _source_stamp(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler, which doubles the start-up time of a command.
        rtsys.initialize(context)
        loaded = self._load_overload(signature, context)
        if loaded is None:
            _announce_compiling()
        return loaded


def _source_stamp(function: Callable[..., Any]) -> int:
    """The latest change to the function's file or to a file that it imports kernels from."""
    if function.__module__ not in _source_stamps:
        imported = [
            _source_stamps.get(value.py_func.__module__, 0)
            for value in function.__globals__.values()
            if isinstance(value, numba.core.dispatcher.Dispatcher)
        ]
        own = Path(function.__code__.co_filename).stat().st_mtime_ns
        _source_stamps[function.__module__] = max([own, *imported])
    return _source_stamps[function.__module__]


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("tieflow").info("compiling for this machine; later runs start at once")
