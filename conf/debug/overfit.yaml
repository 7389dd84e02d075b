# @package _global_
# The same batch again and again: train/loss should fall to nearly nothing.
defaults:
  - override /logger: csv
  - override /callbacks: none
  - override /scheduler: none

debug: overfit
runs_dir: runs/debug
trainer:
  max_epochs: 100
  overfit_batches: 1
