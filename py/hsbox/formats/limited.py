"""Running a parser in a child process, under limits on memory and time.

The child is forked by hand: a new interpreter would import NumPy again, and `multiprocessing` refuses to start one
from a worker of its own pools.
"""

import os
import pickle
import resource
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

_MEMORY_IN_USE = Path("/proc/self/statm")

_Result = TypeVar("_Result")


def call_limited(parse: Callable[[], _Result], most_bytes: int, most_seconds: int) -> _Result:
    """Return what `parse` returns, or raise what it raises. Past either limit, raise MemoryError."""
    read_end, write_end = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the child needs no other thread
        child = os.fork()
    if child == 0:
        try:
            os.close(read_end)
            _limit(most_bytes, most_seconds)
            _answer(parse, write_end)
        finally:
            os._exit(0)
    os.close(write_end)
    try:
        with os.fdopen(read_end, "rb") as pipe:
            outcome = pickle.load(pipe)  # the child's own, not the file's
    except (EOFError, pickle.UnpicklingError) as error:
        raise MemoryError from error
    finally:
        os.waitpid(child, 0)
    if isinstance(outcome, Exception):
        raise outcome
    return cast(_Result, outcome)


def _answer(parse: Callable[[], object], descriptor: int) -> None:
    try:
        outcome = parse()
    except Exception as error:
        outcome = error
    with os.fdopen(descriptor, "wb") as pipe:
        pickle.dump(outcome, pipe, pickle.HIGHEST_PROTOCOL)


def _limit(most_bytes: int, most_seconds: int) -> None:
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: most_seconds}
    if _MEMORY_IN_USE.exists():  # Linux alone enforces this one
        in_use = int(_MEMORY_IN_USE.read_bytes().split()[0]) * resource.getpagesize()
        limits[resource.RLIMIT_AS] = in_use + most_bytes
    for kind, most in limits.items():
        soft, hard = resource.getrlimit(kind)
        resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))
