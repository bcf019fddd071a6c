PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

# An editable install has no bytecode, and Python may be told to keep none: compiling it spares every start.
install: .venv/installed
	$(BIN)/python -m compileall -q src

demo: install
	$(BIN)/superbracket demo

test: install lint
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --disable-pip-version-check --editable ".[dev]"
	touch $@
