PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/installed-run
	$(BIN)/clusterlab

test: .venv/installed-test
	$(BIN)/pytest -n auto --dist=worksteal

# mypy names a package after its folder, so it reads the checkout through a link called clusterlab.
lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typed && ln -sfn ../.. .venv/typed/clusterlab
	$(BIN)/mypy

bench: .venv/installed-test .venv/installed-bench
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter run,$*),,[$*])"
	touch $@
