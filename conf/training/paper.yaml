# Table 3: rate 0.01 and 150 iterations. The rest are MATLAB's defaults.
_target_: cwtloc.training.schedule.Schedule
optimizer:
  _partial_: true
  _target_: torch.optim.SGD
  lr: 0.01
  momentum: 0.9
  weight_decay: 0.0001
batch_size: 128
max_steps: 150
