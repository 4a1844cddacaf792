import asyncio
import inspect
import shutil
import threading

import pytest

from hsbox.config import Home
from hsbox.runs.folder import Run
from hsbox.station.core import Station
from hsbox.station.server import Server
from tests.station.kit import make_rig, scan


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    wanted = inspect.signature(pyfuncitem.obj).parameters
    asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in wanted}))
    return True


@pytest.fixture(autouse=True)
def console(monkeypatch):
    """The Linux console, unless a test says otherwise."""
    monkeypatch.setenv("TERM", "linux")
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def station(home):
    """A station in this process, behind its real socket."""
    station = Station(Home(home))
    with Server(station) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield station
        server.shutdown()
    station.close(30)


@pytest.fixture(scope="session")
def _scanned(tmp_path_factory):
    return scan(make_rig(tmp_path_factory.mktemp("scanned")))["run_dir"]


@pytest.fixture
def run(_scanned, home):
    """Run 0001: a finished scan of EK, 24 x 14 mm."""
    return Run(shutil.copytree(_scanned, home / "runs" / "0001"))
