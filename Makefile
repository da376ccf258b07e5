# `make` trains the model. Choose the interpreter with, for example, `make PYTHON=python3.12`.
PYTHON ?= python3

# DVC starts each stage with the first `python` on PATH, so calling .venv/bin/dvc is not enough.
IN_VENV = PATH="$$PWD/.venv/bin:$$PATH"
INSTALL = .venv/bin/python -m pip install --quiet --disable-pip-version-check
INSTALLED = .venv/.installed

.PHONY: repro install repository test lint bench

repro: install repository
	$(IN_VENV) dvc repro

install: $(INSTALLED)

test: install
	$(IN_VENV) pytest -n 2 --dist worksteal -rfEs

lint: install
	$(IN_VENV) ruff check
	$(IN_VENV) ruff format --check
	$(IN_VENV) mypy
	$(IN_VENV) PYTHONPATH=. lint-imports

bench: install
	$(INSTALL) --no-build-isolation --constraint requirements.txt --editable '.[bench]'
	$(IN_VENV) python -m benchmarks

# DVC needs a git repository, and a downloaded zip is not one.
repository:
	@test -e .git || git ls-files --error-unmatch Makefile >/dev/null 2>&1 || git init --quiet

$(INSTALLED): requirements.txt pyproject.toml
	@test -x .venv/bin/pip || \
	$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null || { \
		echo "carprice needs Python 3.11 to 3.13, and $(PYTHON) is $$($(PYTHON) -c 'import sys; print(sys.version.split()[0])' 2>/dev/null || echo missing)."; \
		echo "Name another one, for example: make PYTHON=python3.12"; exit 1; } >&2
	test -x .venv/bin/pip || $(PYTHON) -m venv --clear .venv
	$(INSTALL) --requirement requirements.txt
	$(INSTALL) --no-build-isolation --no-deps --editable .
	@touch $@
