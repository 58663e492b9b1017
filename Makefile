PYTHON ?= python3
BIN := .venv/bin
NEWEST ?= 3.14
NEW := .newest/$(NEWEST)

.PHONY: demo test test-slow test-newest lint

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

# A python3.N on PATH may be only a version manager's shim, so it is tried, not looked for.
$(NEW)/installed: pyproject.toml
	if python$(NEWEST) -c "import ensurepip" 2>/dev/null; then \
	  python$(NEWEST) -m venv --clear $(NEW)/venv; \
	else \
	  micromamba create -q -y -p $(CURDIR)/$(NEW)/python -c conda-forge python=$(NEWEST) && \
	  $(NEW)/python/bin/python -m venv --clear $(NEW)/venv; \
	fi
	$(NEW)/venv/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: .venv/installed
	test -f demo/desk.toml || $(BIN)/crudecast init demo
	$(BIN)/crudecast run demo
	@echo "The desk's page is in demo/desk.html."

test: .venv/installed
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: .venv/installed
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

test-newest: $(NEW)/installed
	$(NEW)/venv/bin/pytest -q -n auto --dist worksteal -m "not slow"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
