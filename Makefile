PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
export ORT_DISABLE_TELEMETRY := 1

.PHONY: core
core:
	VIRTUAL_ENV=$(abspath $(VENV)) flock $(VENV) $(BIN)/maturin develop --release --quiet --skip-install
