# @package _global_
# One epoch on the CPU, which stops at the operation that makes a NaN. Reports leave debugging runs out.
defaults:
  - override /logger: csv

debug: default
runs_dir: runs/debug
trainer:
  accelerator: cpu
  max_epochs: 1
  detect_anomaly: true
