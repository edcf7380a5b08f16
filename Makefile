# `make demo` and `make test` each set up what they need in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint benchmark

demo: .venv/with-ui
	$(BIN)/tamis demo

test: .venv/with-dev
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/with-dev
	$(BIN)/python -m benchmarks

.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) -e ".[$*]"
	touch $@
