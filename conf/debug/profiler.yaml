# @package _global_
# Where one epoch's time goes, written to curves/ in the run's folder.
defaults:
  - override /logger: csv

debug: profiler
runs_dir: runs/debug
trainer:
  max_epochs: 1
  profiler: simple
