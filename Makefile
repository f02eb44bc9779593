PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup ros demo sample-bag lint test test-all models reference constraints

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# ROS 2 from wheels, with roadwitness_msgs built on them, for x86-64 Linux without a ROS of its own.
WHEELS := $(if $(ROS_DISTRO),,$(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),.venv/.ros))

ros: setup $(WHEELS)

.venv/.ros: $(INSTALLED) $(wildcard msg/*.msg) colcon/roadwitness_msgs/CMakeLists.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[ros-wheels]'
	colcon/build_on_wheels.sh .venv colcon/roadwitness_msgs tests/ros/tf2_msgs
	touch $@

demo: setup
	$(BIN)/roadwitness demo

sample-bag: setup
	$(BIN)/roadwitness demo --out bags/sample --force

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: ros
	$(BIN)/pytest -m 'not slow'

test-all: ros
	$(BIN)/pytest

# Refits the shipped models. Needed after a change to the simulator, the tracker or the network's variables.
models: setup
	$(BIN)/roadwitness train --out out/models --force
	cp out/models/dbn.json src/roadwitness/risk/
	cp out/models/som.json src/roadwitness/context/
	cp out/models/guidelines.json src/roadwitness/context/text/
	$(BIN)/roadwitness train-crash --out out/models --force
	cp out/models/networks.json src/roadwitness/crash/
	$(BIN)/python -m roadwitness.training.urgency src/roadwitness/risk/urgency.json

reference: setup
	$(BIN)/python docs/reference.py > docs/reference.md

# Pins what is installed, for this Python version alone; the others resolve freely.
constraints:
	$(BIN)/pip freeze --exclude-editable | grep == | sed 's/$$/; python_version == "3.11"/' > constraints.txt
