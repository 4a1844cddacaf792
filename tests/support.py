"""What tests and benchmarks share: the files from outside the project, and waiting."""

import functools
import importlib.util
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
PATIENCE_S = 120  # only a failing test waits this long


@functools.cache
def import_acceptance(name):
    spec = importlib.util.spec_from_file_location(name, SHARED / "acceptance" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def wait_for(condition):
    """Return the condition's first true value. Wait only for states that last: a busy machine can miss any other."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
