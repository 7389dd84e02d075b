# @package _global_
# Three epochs of two batches.
defaults:
  - override /logger: csv

debug: limit
runs_dir: runs/debug
trainer:
  max_epochs: 3
  limit_train_batches: 2
  limit_val_batches: 2
