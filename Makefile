PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TOOLS := .tools
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
TOOL_PACKAGES := kubernetes-server kubernetes-client etcd kubernetes-helm kustomize actionlint \
	argocd-cli redis-server
WITH_TOOLS := KUBEBUILDER_ASSETS="$(or $(KUBEBUILDER_ASSETS),$(CURDIR)/$(TOOLS)/bin)"
TEST_FLAGS ?= -n 2 --dist loadfile

.PHONY: demo test lint bench image-test constraints tools

demo: $(VENV)/installed
	@$(BIN)/drift-reporter demo

test: $(VENV)/installed-dev tools
	$(WITH_TOOLS) $(BIN)/python -m pytest $(TEST_FLAGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev tools
	$(WITH_TOOLS) $(BIN)/python -m benchmarks $(BENCH_FLAGS)

image-test:
	PYTHON="$(PYTHON)" bash tests/deploy/image_test.sh

constraints:
	rm -rf $(VENV)
	$(MAKE) $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	{ head -n 1 constraints.txt; $(BIN)/python -m pip freeze --all --exclude pip --exclude-editable; } > $(VENV)/frozen
	mv $(VENV)/frozen constraints.txt

# Without the control plane the other tests still run, and pytest ends with a count of the rest.
tools:
ifeq ($(KUBEBUILDER_ASSETS)$(wildcard $(TOOLS)/bin/argocd),)
ifneq ($(CONDA),)
	-"$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/$(TOOLS)" --override-channels -c conda-forge $(TOOL_PACKAGES)
else
	@echo "*** NO CONTROL PLANE: set KUBEBUILDER_ASSETS, or install micromamba, mamba or conda."
	@echo "*** The tests against a real API server WILL BE SKIPPED."
endif
endif

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed; pass PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	@touch $@ $(VENV)/installed
