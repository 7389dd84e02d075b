# @package _global_
# A fixed length that grows with the survey.
defaults:
  - override /optimizer: adamw_one_cycle
  - override /scheduler: one_cycle
  - override /callbacks: last

training:
  _target_: cwtloc.training.schedule.Schedule
  batch_size: 128
  epochs: 180
  min_steps: 400
  max_steps: 3000
  provisional_share: 0.25
  balance: true
  validation_steps: 250
