# Needs only make and Python 3.11 to 3.14: each target sets up the rest.

CONFIG ?= sales.yaml
export CONFIG
# For each worker of the tests. The workers fill the cores, so more are slower, but show faults of row order.
THREADS ?= 1
export PATH := $(CURDIR)/.venv/bin:$(PATH)

BIN := .venv/bin
IS_SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c '$(IS_SUPPORTED)' 2>/dev/null && echo $$p && break; done)
# uv is quicker, but not needed. Without compiled bytecode every run would start several times slower.
INSTALL = $(if $(shell uv --version 2>/dev/null),uv pip install --python .venv --compile-bytecode,\
	$(BIN)/python -m pip install --disable-pip-version-check) --quiet
LOCK := uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --quiet \
	--custom-compile-command "make lock"

.PHONY: help report test lint docs bench setup setup-all lock
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | while IFS='|' read -r name text; do \
		printf '  make %-10s %s\n' "$$name" "$$text"; done

report: setup ## Write a report: make report CONFIG=sales.yaml [ARGS="--set report.formats=html"]
	@$(BIN)/fitsheet run "$$CONFIG" $(ARGS)

test: setup-all ## Run the tests [ARGS="tests/fit -x"]
	@sh .ci/need pango chromium playwright poppler postgresql cjk-font
	POLARS_MAX_THREADS=$(THREADS) OPENBLAS_NUM_THREADS=$(THREADS) \
		$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: setup-all ## Check style, types and the layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup ## Write the generated pages of docs/ again
	$(BIN)/python docs/generate.py

bench: setup-all ## Measure speed and memory [ARGS="small report --scale 0.5", or ARGS=--help]
	@sh .ci/need pango r
	$(BIN)/python benchmarks/run.py $(ARGS)

setup: .venv/.run .venv/.pango ## Install fitsheet into .venv

setup-all: .venv/.dev ## Add the extras and the development tools

lock: setup-all ## Pin the dependencies after a change to pyproject.toml [ARGS=--upgrade]
	$(LOCK) --all-extras --group dev --output-file requirements/dev.txt $(ARGS)
	$(LOCK) --constraints requirements/dev.txt --output-file requirements/run.txt $(ARGS)

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "fitsheet needs Python 3.11 to 3.14 on PATH, or PYTHON=/path/to/it." >&2; exit 1; }
	@PYTHON="$(PYTHON)" sh .ci/need venv
	@"$(PYTHON)" -m venv --clear .venv

.venv/.run: requirements/run.txt pyproject.toml | $(BIN)/python
	@echo "Installing fitsheet into .venv. This happens once."
	@$(INSTALL) --no-deps --requirement requirements/run.txt --editable .
	@$(BIN)/python -m compileall -q pipeline
	@touch $@

.venv/.dev: requirements/dev.txt .venv/.run
	@echo "Installing the extras and the development tools into .venv."
	@$(INSTALL) --no-deps --requirement requirements/dev.txt
	@touch $@

# HTML and tables need no Pango, so the run goes on without it, and stops only if a PDF is wanted.
.venv/.pango: | $(BIN)/python
	@if sh .ci/need pango; then touch $@; fi
