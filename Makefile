PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# `make demo` deletes this folder, and makes it again.
DEMO_HOME := .demo-home
# Without cached bytecode, each worker and each gee that a test starts would compile everything again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist worksteal
BENCHMARKS := reconcile waiting owning_teams action_install tokens daemon following_acts outcomes written_tests images

.PHONY: test test-quick lint local-model demo docs schemas pins benchmark

test: $(VENV)/.dev
	$(BIN)/python -m compileall -q reconciler
	$(PYTEST)

test-quick: $(VENV)/.dev
	$(BIN)/python -m compileall -q reconciler
	$(PYTEST) -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For the test that runs a Gee on a real model. It downloads 270 MB, once.
local-model: $(VENV)/.dev
	$(BIN)/python -m tests.support.local_model

demo: $(VENV)/.product
	@rm -rf '$(DEMO_HOME)'
	@$(BIN)/python -m scripts.demo '$(DEMO_HOME)'

docs: schemas
	$(BIN)/python -m scripts.reference

schemas: $(VENV)/.product
	$(BIN)/gee schema > schemas/gee.schema.json

pins: $(VENV)/.dev
	$(BIN)/python -m scripts.pin_action

# One that fails does not keep the others from running.
benchmark: $(VENV)/.dev
	@status=0; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || status=1; done; exit $$status

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[serve]'
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.product
