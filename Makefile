PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TOOLS := .tools
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
TOOL_PACKAGES := kubernetes-server kubernetes-client etcd kubernetes-helm kustomize actionlint \
	argocd-cli redis-server gitea
ASSETS := $(or $(KUBEBUILDER_ASSETS),$(CURDIR)/$(TOOLS)/bin)
WITH_TOOLS := KUBEBUILDER_ASSETS="$(ASSETS)"
ETCD_DIR ?= build/etcd
ETCD_MODULE := go.etcd.io/etcd/server/v3
TEST_FLAGS ?= -n 2 --dist loadfile

# Without bytecode, each of the tests' many processes would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint bench image-test constraints tools schema test-lowest test-newest

demo: $(VENV)/installed
	@$(BIN)/drift-reporter demo

test: $(VENV)/installed-dev tools
	$(WITH_TOOLS) $(BIN)/python -m pytest -m "not slow" $(TEST_FLAGS)

test-slow: $(VENV)/installed-dev tools
	$(WITH_TOOLS) $(BIN)/python -m pytest -m slow $(TEST_FLAGS)

# The oldest releases that pyproject.toml allows, and the newest, each in an environment of its own.
test-lowest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-lowest test-newest: tools
	rm -rf $(VENV)/$@
	$(PYTHON) -m venv $(VENV)/$@
	$(VENV)/$@/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(VENV)/$@/bin/uv pip compile --quiet --python $(VENV)/$@ --resolution $(RESOLUTION) --no-deps \
		--extra apprise --extra aws --extra diff --extra github --output-file $(VENV)/$@/pins.txt pyproject.toml
	$(VENV)/$@/bin/uv pip install --quiet --python $(VENV)/$@ --constraint $(VENV)/$@/pins.txt --editable '.[dev]'
	$(WITH_TOOLS) $(VENV)/$@/bin/python -m pytest $(TEST_FLAGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev tools $(ETCD_DIR)/etcd
	@KUBEBUILDER_ASSETS="$(abspath $(ETCD_DIR)):$(ASSETS)" $(BIN)/python -m benchmarks $(BENCH_FLAGS)

# conda-forge's etcd is too old to stand for a current cluster. Without Go, the benchmark uses it anyway.
$(ETCD_DIR)/etcd:
	-module=$$(mktemp -d) && trap 'rm -rf "$$module"' EXIT && cd "$$module" && go mod init scratch \
		&& go get $(ETCD_MODULE)@v3.6.15 && go build -mod=mod -o "$(abspath $@)" $(ETCD_MODULE)

schema: $(VENV)/installed
	$(BIN)/python -m reporter.config.json_schema docs/config.schema.json deploy/chart/values.schema.json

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
ifeq ($(KUBEBUILDER_ASSETS)$(wildcard $(TOOLS)/bin/gitea),)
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

# uv is several times quicker, but only pip knows of a mirror that is set in pip.conf.
$(VENV)/installed-dev: DEV := --constraint constraints.txt --editable '.[dev]'
$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip install --quiet --python $(VENV) $(DEV) || $(INSTALL) $(DEV)
	@touch $@ $(VENV)/installed
