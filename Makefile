# `make demo` and `make test` each set up what they need in .venv.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-hosts lint benchmark

demo: .venv/with-ui
	$(BIN)/tamis demo

# The tests start Tamis hundreds of times, so it is compiled first.
test: .venv/with-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -n 3 --dist loadgroup

# As root on Linux, with iproute2: it makes three network namespaces, and removes them.
test-hosts: .venv/with-dev
	TAMIS_TEST_HOSTS=1 $(BIN)/pytest tests/test_hosts.py

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/with-dev
	$(BIN)/python -m benchmarks

.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --no-compile -e ".[$*]"
	-PYTHONWARNINGS=ignore $(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib
	touch $@
