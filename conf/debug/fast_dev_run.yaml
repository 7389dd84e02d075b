# @package _global_
# One batch each of training, validation and testing.
defaults:
  - override /logger: csv

debug: fast_dev_run
runs_dir: runs/debug
trainer:
  fast_dev_run: true
