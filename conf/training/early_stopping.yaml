# @package _global_
# Until validation stops improving, with the default optimizer, scheduler and callbacks.
training:
  _target_: cwtloc.training.schedule.Schedule
  batch_size: 64
  max_steps: 6000
  validation_steps: 50 # on a small survey, several epochs pass between validations
