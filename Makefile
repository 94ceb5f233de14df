# Needs only Python 3.11 and make. Everything else is installed under .tools/ and .venv/.
PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin

.PHONY: setup demo test check

setup: .venv/.synced

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.13,<0.14'

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --locked --all-extras --compile-bytecode --python .tools/uv/bin/python
	touch $@

test: setup
	$(BIN)/python -m tests.support.agents
	$(BIN)/pytest -q -n auto

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
