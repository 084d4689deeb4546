PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test lint faults spike soak bench

install: $(READY)

$(READY): pyproject.toml uv.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv sync --frozen --inexact --quiet
	touch $@

demo: $(READY)
	@$(BIN)/rts score examples/posts.jsonl --format table

test: $(READY)
	$(BIN)/pytest -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

faults: $(READY)
	$(BIN)/python -m tests.faults.run $(ARGS)

spike soak: $(READY)
	$(BIN)/python -m tests.benchmarks.$@ $(ARGS)

bench: $(READY)
	$(BIN)/python -m tests.benchmarks.run $(ARGS)
