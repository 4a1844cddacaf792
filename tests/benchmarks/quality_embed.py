"""How often a split QR code is read back: `python -m tests.benchmarks.quality_embed [TRIALS]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from hsbox.config import Home
from tests.layers.embed.stacking import scan_code

if __name__ == "__main__":
    trials, rng = int(sys.argv[1] if sys.argv[1:] else 6), np.random.default_rng(0)
    print("| Pages | Profile | Decoded |\n|---|---|---|")
    for pages, profile in ((12, "auto"), (12, "paper"), (15, "auto")):
        decoded = 0
        for seed in range(trials):
            text = "".join(rng.choice(list("abcdefgh 0123"), rng.integers(4, 24)))
            with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
                result = scan_code(Home(Path(folder)), patch, text, rng.uniform(-1, 1, 2), seed, pages, profile)
            decoded += result["qr_text"] == text
        print(f"| {pages} | {profile} | {decoded} of {trials} |", flush=True)
