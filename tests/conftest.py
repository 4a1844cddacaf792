import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support import SHARED, import_acceptance

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws from the literals of whichever of our modules are loaded, and has no setting against it.
# The examples would then depend on which tests a worker happened to run before.
providers.is_local_module_file = lambda path: False


@pytest.fixture(scope="session")
def shared():
    """The folder of real files and acceptance cases beside the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the real files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def acceptance(shared):
    """Call with "stacks" or "snapshots" to get that acceptance script as a module."""
    return import_acceptance


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets its own HSBOX_HOME, so none can touch the user's runs or station."""
    root = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HSBOX_HOME", str(root))
    return root


class Command:
    """The installed `hsbox` program, as a user runs it."""

    program = Path(sys.executable).with_name("hsbox")

    def __call__(self, *arguments, code=0, stdin=""):
        done = subprocess.run(
            [self.program, *map(str, arguments)], input=stdin, capture_output=True, text=True, timeout=240
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert "failed unexpectedly" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def hsbox(home):
    """`hsbox("extract", path, code=2).stderr`, or `hsbox.json("status")`."""
    return Command()
