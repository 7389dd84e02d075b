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

.PHONY: install demo test lint paper evaluate report accuracy ablation benchmark live
.PHONY: matcher matcher-left-out matcher-scales $(STUDIES)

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

# glibc would otherwise hand every large tensor back to the system, which doubles a step's time.
PRETRAIN = MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=1000000000 $(BIN)/cwtloc pretrain $(ARGS)
SCALES = $(PRETRAIN) steps=2000 'leave_out=[library,mall,tampere]' output=experiments/matcher/scales

matcher: $(READY)
	$(PRETRAIN) output=cwtloc/estimators/matcher/weights.onnx

matcher-left-out: $(READY)
	for sites in library,mall uji,robot tampere,wifine,dsi; do \
	  $(PRETRAIN) "leave_out=[$$sites]" output=experiments/matcher/without-$$(echo $$sites | tr , -).onnx || exit; \
	done

matcher-scales: $(READY)
	$(SCALES)/1-alone.onnx 'network.scales=[0]'
	$(SCALES)/2-alone-and-near.onnx 'network.scales=[0,1]'
	$(SCALES)/3-all.onnx
	$(SCALES)/3-all-another-seed.onnx seed=1
	$(SCALES)/4-all-and-wavelet.onnx network.wavelet=true
	$(BIN)/python -m experiments.scales

evaluate: $(READY)
	$(BIN)/cwtloc rescore $(RUNS)

report: $(READY)
	$(BIN)/cwtloc report $(RUNS)

benchmark: $(READY)
	$(BIN)/python -m experiments.benchmarks $(ARGS)

live: $(READY)
	$(BIN)/python -m cwtloc.server.demo $(ARGS)
