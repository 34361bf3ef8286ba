PYTHON ?= python3
PHOTOS ?= ingest/sample
WORD ?= cats
SENTENCE ?= a rocket lifting off into the sky
FOLDER := $(patsubst ~/%,$(HOME)/%,$(PHOTOS))
PICTURE ?= $(shell find -H "$(FOLDER)" -type f \( -iname '*.jpg' -o -iname '*.jpeg' -o -iname '*.png' -o -iname '*.heic' \) ! -name '.*' | sort | head -n 1)
BIN := .venv/bin
# PyTorch is five gigabytes, which only a GPU makes use of.
EXTRAS ?= $(shell { nvidia-smi -L || [ "$$(uname -sm)" = "Darwin arm64" ]; } >/dev/null 2>&1 && echo '[torch]')

.PHONY: demo install dev test test-opensearch-2 lint wheel-check reference

demo: install
	$(BIN)/semfeat ingest "$(FOLDER)" || [ $$? -eq 3 ]
	$(BIN)/semfeat search "$(WORD)" -k 3
	$(BIN)/semfeat search "$(SENTENCE)" -k 3
	$(if $(PICTURE),$(BIN)/semfeat search --image "$(PICTURE)" -k 3)

install: .venv/.installed

dev: .venv/.dev

test: dev
	$(BIN)/pytest -q

# The tests that talk to a node, against the oldest supported OpenSearch.
test-opensearch-2: dev
	SEMFEAT_TEST_OPENSEARCH=2.19.1 $(BIN)/pytest -q -m "cluster and not slow"

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-check: dev
	.ci/check-wheel

reference: dev
	$(BIN)/python -m semfeat_os.cli.reference > .venv/cli.md
	mv .venv/cli.md docs/cli.md

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.$(EXTRAS)'
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev,benchmarks]'
	touch $@
