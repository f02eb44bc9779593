PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup demo lint test test-all models reference constraints

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/roadwitness demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: setup
	$(BIN)/pytest -m 'not slow'

test-all: setup
	$(BIN)/pytest

# Refits the shipped models. Needed after a change to the simulator, the tracker or the network's variables.
models: setup
	$(BIN)/roadwitness train --out out/models --force
	cp out/models/dbn.json src/roadwitness/risk/
	cp out/models/som.json src/roadwitness/context/
	cp out/models/guidelines.json src/roadwitness/context/text/

reference: setup
	$(BIN)/python docs/reference.py > docs/reference.md

# Pins what is installed, for this Python version alone; the others resolve freely.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/$$/; python_version == "3.11"/' > constraints.txt
