PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SERVER := $(VENV)/.has-server
DEV := $(VENV)/.has-dev

.PHONY: serve test lint format stubs bench

serve: $(SERVER)
	$(BIN)/tictactoe-server $(ARGS)

test: $(DEV)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --cov $(ARGS)

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint

format: $(DEV)
	$(BIN)/ruff check --fix --select I .
	$(BIN)/ruff format .

stubs:
	scripts/stubs.sh proto

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed; name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the [$*] extra into $(VENV)"
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@

include runtime/models.mk
