PYTHON ?= python3
VENV_FLAGS ?=
BIN := .venv/bin
export VIRTUAL_ENV := $(CURDIR)/.venv
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo install core test lint bench soak pi-check

demo: install
	$(BIN)/hsbox demo

install: .venv/installed core

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV_FLAGS) .venv
	$(BIN)/python -m pip install --quiet "maturin>=1.9,<2"
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pip install --quiet --no-build-isolation --editable .
	touch $@

.venv/tools: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[dev]"
	touch $@

core:
	$(BIN)/maturin develop --release --quiet --skip-install

test: .venv/tools core
	cargo test --release --quiet --package hsbox-core
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses=auto --dist=worksteal

lint: .venv/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --quiet -- -D warnings

bench: .venv/tools core
	$(BIN)/python -m tests.benchmarks

soak: .venv/tools core
	$(BIN)/python -m tests.station.soak 1000

pi-check: install
	firmware-configs/pi-check.sh
