"""Keeping slow work off the thread that answers keys."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


async def in_thread(
    function: Callable[_Arguments, _Result], *arguments: _Arguments.args, **options: _Arguments.kwargs
) -> _Result:
    """Like `asyncio.to_thread`, but quitting does not wait for the call: it may be following a scan of hours."""
    outcome: Future[_Result] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments, **options))
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:  # a Rust panic
            outcome.set_exception(RuntimeError(error))

    threading.Thread(target=call, daemon=True).start()
    return await asyncio.wrap_future(outcome)
