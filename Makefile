PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint lab refresh benchmark

report: .venv/ready
	$(BIN)/pisalab run $(ARGS)

test: .venv/ready-test
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/ready-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

lab: .venv/ready
	$(BIN)/pisalab lab $(ARGS)

# The only writer of the committed notebooks, figures and README findings.
refresh: .venv/ready
	$(BIN)/pisalab fetch pisa2018-tur
	$(BIN)/pisalab run -p data pisa2015-tur --out runs/refresh
	$(BIN)/python scripts/refresh.py runs/refresh

benchmark: .venv/ready-test
	$(BIN)/python -m benchmarks $(ARGS)

# pip compiles what it installs, but not an editable package, and every notebook starts a kernel.
.venv/ready: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.txt -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/ready-test: .venv/ready
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.txt -e '.[test]'
	touch $@
