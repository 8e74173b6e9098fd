PYTHON ?= python3
CORES ?= all
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: study test test-slow test-deployment lint benchmark published redraw pins

study: $(READY)  ## The default study; STUDY=mine.yaml runs another.
	@$(BIN)/ulastudy run $(if $(STUDY),"$(STUDY)") --cores $(CORES)

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: $(READY)
	$(BIN)/pytest --numprocesses 2 -m slow

test-deployment: $(READY)
	$(BIN)/pytest -m deployment

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/Snakefile workflow/rules
	$(BIN)/snakemake --lint --configfile config/smoke.yaml

benchmark: $(READY)
	$(BIN)/pip install --quiet -r envs/benchmark.txt
	$(BIN)/python benchmarks/summary.py

published: $(READY)  ## Run the full study and refresh results/published/.
	$(BIN)/python config/examples/export_breast_cancer.py
	$(BIN)/python config/examples/export_iris_and_wine.py
	$(BIN)/ulastudy run config/full.yaml --cores $(CORES)
	$(BIN)/ulastudy publish results/full results/published

redraw: $(READY)  ## Redraw the published figures without simulating.
	$(BIN)/ulastudy redraw results/published

pins:  ## Needs uv.
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra examples --extra jax pyproject.toml -o envs/requirements.txt

$(READY): envs/requirements.txt pyproject.toml
	@echo "Installing the pinned packages into $(VENV)."
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check -r envs/requirements.txt
	@$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	@$(BIN)/python -m compileall -q src
	@touch $@
