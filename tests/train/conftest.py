import sys

import pytest


@pytest.fixture(autouse=True)
def _restore_denormals():
    """Training flushes them for speed, which would change the arithmetic of every later test in this process."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)
