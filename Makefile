PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: .venv/installed
	test -f demo/desk.toml || $(BIN)/crudecast init demo
	$(BIN)/crudecast run demo
	@echo "The desk's page is in demo/desk.html."

test: .venv/installed
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: .venv/installed
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
