# @package _global_
# The paper's Table 3: 150 iterations at a rate of 0.01. The batch size is MATLAB's default.
defaults:
  - override /optimizer: sgd
  - override /scheduler: none
  - override /callbacks: last

training:
  _target_: cwtloc.training.schedule.Schedule
  batch_size: 128
  max_steps: 150
  validation_steps: 70
