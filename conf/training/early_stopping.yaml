# Until validation stops improving.
_target_: cwtloc.training.schedule.Schedule
optimizer:
  _partial_: true
  _target_: torch.optim.AdamW
  lr: 0.002
  weight_decay: 0.01
  fused: true
batch_size: 64
max_steps: 6000
patience: 8 # validation rounds
