# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# Studies: DATA picks the survey, ARGS adds overrides, QUICK=1 runs one seed.
DATA ?=
ARGS ?=
WORKERS ?= 2
RUNS ?= $(firstword $(wildcard runs/paper) runs)
FOLDS := split=folds split.fold=0,1,2,3,4 seed=0
COMMA := ,
STUDIES := search architecture protocol wavelets augmentations order factors
# glibc would otherwise hand every large tensor back to the system, which doubles a step's time.
KEEP_MEMORY := MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=1000000000
SWEEP = $(KEEP_MEMORY) $(BIN)/cwtloc train -m hydra/launcher=joblib hydra.launcher.n_jobs=$(WORKERS) $(if $(QUICK),seed=0)
PAPER_DATA = $(or $(DATA),simulated $(if $(QUICK),,uci$(COMMA)library_small))

.PHONY: install demo test lint lint-page docs docs-update paper leaderboard tuning tuned uji-cnn hard-cases evaluate report accuracy ablation benchmark receivers live add-on test-home-assistant
.PHONY: tracking upkeep density months matcher matcher-left-out matcher-scales $(STUDIES)

install: $(READY)

# The light install's copy of the package would hide the checkout's.
$(READY): pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	! $(BIN)/pip show --quiet cwtloc-lite 2>/dev/null || $(BIN)/pip uninstall --yes cwtloc-lite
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
	$(BIN)/lint-imports

COG = $(BIN)/python -m cogapp -P -n utf-8 -p 'from experiments.manual import reference, tables' --verbosity=1

# The manual, in site/. A table that has drifted from its results, a warning or a dead link fails it.
docs: $(READY)
	$(COG) --check --check-fail-msg 'Run `make docs-update`.' README.md docs/*.md
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs site

docs-update: $(READY)
	$(COG) -r README.md docs/*.md

# The server's page. It needs Node; ARGS=--write mends what it can.
lint-page:
	npm install --prefix .ci/page --no-audit --no-fund --no-package-lock --silent
	.ci/page/node_modules/.bin/biome check --config-path .ci/page --error-on-warnings $(ARGS) cwtloc/server/web/static
	.ci/page/node_modules/.bin/tsc --project .ci/page

# A failed job fails the target, but only after the other surveys and the report are done.
paper: $(READY)
	failed=0; for data in $(PAPER_DATA); do \
	  case $$data in simulated) how=task=room,point;; uci*|library_small*) how="$(FOLDS)";; *) how=;; esac; \
	  $(SWEEP) study=paper data=$$data $$how $(ARGS) || failed=$$?; \
	  [ $$failed -lt 128 ] || exit $$failed; \
	done; $(BIN)/cwtloc report runs/paper && exit $$failed

$(STUDIES): $(READY)
	failed=0; $(SWEEP) study=$@ data=$(or $(DATA),simulated) $(ARGS) || failed=$$?; \
	[ $$failed -lt 128 ] || exit $$failed; \
	$(BIN)/cwtloc report runs/$@ && exit $$failed

leaderboard: $(READY)
	failed=0; $(SWEEP) study=leaderboard $(ARGS) || failed=$$?; \
	[ $$failed -lt 128 ] || exit $$failed; \
	$(SWEEP) study=leaderboard data=uci,library_small $(FOLDS) $(ARGS) || failed=$$?; \
	$(BIN)/cwtloc report runs/leaderboard && exit $$failed

accuracy ablation tuned hard-cases tracking density months: $(READY)
	$(SWEEP) study=$(subst -,_,$@) $(if $(DATA),data=$(DATA)) $(ARGS)
	$(BIN)/cwtloc report runs/$@

upkeep: $(READY)
	$(SWEEP) study=upkeep $(ARGS)
	$(SWEEP) study=upkeep data.case=desk,board,commute,hotspot upkeep=none,recent $(ARGS)
	$(BIN)/cwtloc report runs/upkeep

uji-cnn: $(READY)
	$(SWEEP) study=uji_cnn $(ARGS)
	$(SWEEP) study=uji_cnn model=knn decode.softness=0 $(ARGS)
	$(BIN)/cwtloc report runs/uji-cnn

tuning: $(READY)
	echo A B C D G cnn_rssi ann_rssi | OMP_NUM_THREADS=1 $(KEEP_MEMORY) xargs -n 1 -P $(WORKERS) \
	  sh -c '$(BIN)/cwtloc train hparams_search=tuning experiment=$$0_tuned logger=none $(ARGS)'

PRETRAIN = $(KEEP_MEMORY) $(BIN)/cwtloc pretrain $(ARGS)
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
	$(SWEEP) study=scales
	$(BIN)/cwtloc report runs/scales

evaluate: $(READY)
	$(BIN)/cwtloc rescore $(RUNS)

report: $(READY)
	$(BIN)/cwtloc report $(RUNS)

benchmark: $(READY)
	$(BIN)/python -m experiments.benchmarks $(ARGS)

receivers: $(READY)
	$(BIN)/python -m experiments.receivers $(ARGS)

# A folder to copy into Home Assistant's /addons. It holds the last commit.
add-on:
	rm -rf dist/add-on && mkdir -p dist/add-on
	git archive HEAD Dockerfile LICENSE README.md conf cwtloc deploy/start.py lite pyproject.toml requirements.txt | tar -xC dist/add-on
	sed "s/VERSION/$$(sed -n 's/^__version__ = "\(.*\)"/\1/p' cwtloc/__init__.py)/" deploy/add-on/config.yaml >dist/add-on/config.yaml
	rm -r dist/add-on/conf/* && touch dist/add-on/conf/.keep # the server needs none, and Home Assistant would take one for an add-on

# Against Home Assistant's own core, which needs a newer Python than cwtloc does.
HOME_ASSISTANT_PYTHON ?= python3.14
test-home-assistant: $(READY)
	test -d .venv-home-assistant || $(HOME_ASSISTANT_PYTHON) -m venv .venv-home-assistant
	.venv-home-assistant/bin/pip install --quiet homeassistant paho-mqtt aiohasupervisor
	CWTLOC_HOME_ASSISTANT=.venv-home-assistant/bin/python $(BIN)/pytest tests/server/test_home_assistant.py

live: $(READY)
	$(BIN)/python -m cwtloc.server.demo $(ARGS)
