PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
BIN := .venv/bin
# Python modules are installed editable. These are compiled or copied, so a change to one means installing again.
BUILT := pyproject.toml setup.py CMakeLists.txt package.xml $(wildcard cmake/*.* deepaoa_ros/kernels/*.py config/* launch/*.py msg/* rviz/* srv/*)

# Its comma would split a call's arguments.
WITH_TESTS := '.[train,test]'

export ROS_AUTOMATIC_DISCOVERY_RANGE = LOCALHOST

.PHONY: demo install test lint bench models

demo: .venv/has-base
	@$(BIN)/deepaoa demo $(ARGS)

install: .venv/has-train

test: .venv/has-test
	$(BIN)/pytest $(ARGS)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-train
	for name in speed live commands accuracy yagi locating; do $(BIN)/python benchmarks/$$name.py || exit; done

models: .venv/has-train
	$(BIN)/python -m deepaoa_ros.learning.recipe $(ARGS)

.venv/has-base: $(BUILT) | $(BIN)/pip
	$(call install,.,$@)

.venv/has-train: $(BUILT) | $(BIN)/pip
	$(call install,'.[train]',.venv/has-base $@)

.venv/has-test: $(BUILT) | $(BIN)/pip
	$(call install,$(WITH_TESTS),.venv/has-base .venv/has-train $@)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; assert (3, 12) <= sys.version_info < (3, 15)' 2>/dev/null || { echo "Python 3.12 to 3.14 is needed, as rclpy has no later build: give one as make PYTHON=python3.14." >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(call missing,Python's venv module,python3-venv)
	$(PYTHON) -m venv .venv

missing = { echo "$(1) is missing: on Debian or Ubuntu, sudo apt install $(2)." >&2; exit 1; }

define install
@command -v $(firstword $(CXX)) >/dev/null || $(call missing,A C++ compiler,build-essential)
@test -f "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" || $(call missing,Python.h,python3-dev)
@echo "Installing into .venv and compiling, which takes a minute or two." >&2
@$(BIN)/pip install --quiet --disable-pip-version-check --editable $(1)
@touch $(2)
endef
