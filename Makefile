PYTHON ?= python3
BIN := .venv/bin

# Workers start many times in the tests, and would compile the source each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench pin

demo: .venv/installed
	$(BIN)/backscore demo $(if $(ARDANA),--ardana $(ARDANA))

# More workers than cores, because most tests wait for a lease or a tick.
test: lint
	$(BIN)/pytest -n 6 --dist worksteal

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

# The pins are the newest releases for the oldest Python that we support. They have no wheels for 3.15, which so gets
# the newest releases instead.
pin: .venv/installed-test .venv/installed-bench
	$(BIN)/pip install --quiet --upgrade --upgrade-strategy eager -e '.[test,bench]'
	$(BIN)/pip freeze --exclude-editable | sed 's/$$/; python_version < "3.15"/' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@ .venv/installed
