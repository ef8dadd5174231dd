PYTHON ?= python3
# Current shap and shapiq, the peers, need Python 3.12.
BENCH_PYTHON ?= python3.12
# server or server-gpu
RUNTIME ?= server
BUF ?= npx --yes @bufbuild/buf@1.76.0

export ORT_DISABLE_TELEMETRY = 1

BIN = .venv/bin
PIN = uv pip compile pyproject.toml --quiet --upgrade --no-header --no-annotate --python-version 3.11 --python-platform linux

.PHONY: demo test lint proto proto-check pins bench

demo: .venv/.viz
	$(BIN)/python examples/demo.py

test: .venv/.test
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proto: .venv-proto/.ready
	scripts/stubs.sh client

proto-check: .venv-proto/.ready
	$(BUF) lint proto
	$(BUF) format --diff --exit-code proto
	rm -rf build/stubs
	scripts/stubs.sh build/stubs
	diff -r -x __init__.py -x __pycache__ build/stubs/harsanyi/v1 client/harsanyi/v1

# The versions in the container images. Needs uv.
pins:
	$(PIN) --extra server --output-file deploy/requirements-cpu.txt
	$(PIN) --extra server-gpu --output-file deploy/requirements-gpu.txt

bench: .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks $(ARGS)

.venv/.$(RUNTIME): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$(RUNTIME)]"
	touch $@

.venv/.viz .venv/.test .venv/.lint: .venv/.%: .venv/.$(RUNTIME)
	$(BIN)/pip install --quiet --no-compile --editable ".[$*]"
	touch $@

.venv-bench/.ready: pyproject.toml
	$(BENCH_PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[$(RUNTIME),test,bench]"
	touch $@

# Newer generators write stubs that demand their own grpcio and protobuf versions at import.
# This one has wheels up to Python 3.12.
.venv-proto/.ready:
	$(PYTHON) -m venv .venv-proto
	.venv-proto/bin/pip install --quiet grpcio-tools==1.62.3 "setuptools<80"
	touch $@
