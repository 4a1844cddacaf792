import importlib
import sys
from pathlib import Path

from tests.benchmarks.harness import print_table

names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
print_table(importlib.import_module(f"tests.benchmarks.bench_{name}") for name in names)
