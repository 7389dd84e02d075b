# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# Studies: DATA picks the survey, ARGS adds overrides, QUICK=1 runs one seed.
DATA ?=
ARGS ?=
WORKERS ?= 2
RUNS ?= $(firstword $(wildcard runs/paper) runs)
STUDIES := search architecture protocol wavelets augmentations order
SWEEP = $(BIN)/cwtloc train -m hydra/launcher=joblib hydra.launcher.n_jobs=$(WORKERS) $(if $(QUICK),seed=0)
PAPER_DATA = $(or $(DATA),simulated $(if $(QUICK),,uci library_small))

.PHONY: install demo test lint paper evaluate report accuracy ablation benchmark live $(STUDIES)

install: $(READY)

$(READY): pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	$(SWEEP) study=demo $(ARGS)
	$(BIN)/cwtloc report runs/demo

test: $(READY)
	$(BIN)/pytest -n $(WORKERS) --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A failed job fails the target, but only after the other surveys and the report are done.
paper: $(READY)
	failed=0; for data in $(PAPER_DATA); do \
	  tasks=auto; [ $$data = simulated ] && tasks=room,point; \
	  $(SWEEP) study=paper data=$$data task=$$tasks $(ARGS) || failed=$$?; \
	  [ $$failed -lt 128 ] || exit $$failed; \
	done; $(BIN)/cwtloc report runs/paper && exit $$failed

$(STUDIES): $(READY)
	$(SWEEP) study=$@ data=$(or $(DATA),simulated) $(ARGS)
	$(BIN)/cwtloc report runs/$@

accuracy: $(READY)
	$(SWEEP) study=accuracy $(if $(DATA),data=$(DATA)) $(ARGS)
	$(BIN)/cwtloc report runs/accuracy

ablation: $(READY)
	$(SWEEP) study=ablation $(if $(DATA),data=$(DATA)) $(ARGS)
	$(BIN)/cwtloc report runs/ablation

evaluate: $(READY)
	$(BIN)/cwtloc rescore $(RUNS)

report: $(READY)
	$(BIN)/cwtloc report $(RUNS)

benchmark: $(READY)
	$(BIN)/python -m experiments.benchmarks $(ARGS)

live: $(READY)
	$(BIN)/python -m cwtloc.server.demo $(ARGS)
