VENV := .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif
SERVER := $(VENV)/.has-server
DEV := $(VENV)/.has-dev

CONTRACT := proto/released.binpb

.PHONY: serve test test-thorough test-release test-slow lint format stubs check-contract release-contract pins
.PHONY: bench bench-against bench-calibration bench-interfaces bench-isolation bench-levels bench-models
.PHONY: bench-rapfi bench-search bench-site bench-training

serve: $(SERVER)
	$(BIN)/tictactoe-server $(ARGS)

# One worker more than two cores, as many tests wait for a server.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile

test: $(DEV)
	$(PYTEST) -m "not thorough and not release" $(ARGS)

# The browser, exhaustive checks, long training runs and heavy loads.
test-thorough: $(DEV)
	$(PYTEST) -m thorough $(ARGS)

# Installs, images and manifests. `.ci/install` gets the tools that these need.
test-release: $(DEV)
	$(PYTEST) -m release $(ARGS)

# Both of those in one run, so that neither ends with a core idle.
test-slow: $(DEV)
	$(PYTEST) --no-loadscope-reorder -m "thorough or release" $(ARGS)

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python scripts/check_private_imports.py
	$(BIN)/buf lint

format: $(DEV)
	$(BIN)/ruff check --fix --select I .
	$(BIN)/ruff format .

stubs:
	scripts/stubs.sh proto

check-contract: $(DEV)
	rm -rf build/stubs && mkdir -p build/stubs && scripts/stubs.sh build/stubs
	for stub in build/stubs/tictactoe_api/v1/*; do diff $$stub proto/$${stub#build/stubs/} || exit; done
	$(BIN)/buf breaking --against $(CONTRACT)

# After adding to the contract, so that the additions are protected too.
release-contract: check-contract
	$(BIN)/buf build --exclude-source-info --output $(CONTRACT)

pins: $(DEV)
	$(BIN)/python scripts/pin_image.py

bench: $(DEV) .tools/triton/.done .tools/mosec/.done
	@command -v h2load >/dev/null || { echo "h2load is needed (Debian: nghttp2-client)"; exit 1; }
	$(BIN)/python -m bench.serving $(ARGS)
	$(BIN)/python -m bench.workers $(ARGS)
	$(BIN)/python -m bench.operations

bench-against bench-calibration bench-interfaces bench-isolation bench-levels bench-models bench-rapfi bench-search bench-site: bench-%: $(DEV)
	$(BIN)/python -m bench.$* $(ARGS)

bench-training: $(DEV) .tools/published/.done
	$(BIN)/python -m bench.training

# Each peer has its own environment: one needs an older numpy, and one has our import name.
# Triton's server is inside NVIDIA's wheel, and needs none of the wheel's dependencies.
.tools/triton/.done: PACKAGES = --no-deps nvidia-pytriton==0.7.0 'numpy<2' onnxruntime
.tools/mosec/.done: PACKAGES = mosec==0.9.8 msgspec onnxruntime
.tools/published/.done: PACKAGES = tictactoe-policy==1.0.0 numpy
.tools/%/.done:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --constraint constraints.txt $(PACKAGES)
	@touch $@

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed; name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.has-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing the [$*] extra into $(VENV)"
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@

include runtime/models.mk
