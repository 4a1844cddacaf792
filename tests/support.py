"""Where the files from outside the project are, for tests and benchmarks."""

import functools
import importlib.util
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


@functools.cache
def import_acceptance(name):
    spec = importlib.util.spec_from_file_location(name, SHARED / "acceptance" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
