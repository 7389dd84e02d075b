# A fixed length that grows with the survey.
_target_: cwtloc.training.schedule.Schedule
optimizer:
  _partial_: true
  _target_: torch.optim.AdamW
  lr: 0.003
  weight_decay: 0.05
  fused: true
batch_size: 128
epochs: 180
min_steps: 400
max_steps: 3000
provisional_share: 0.25
one_cycle: true
balance: true
