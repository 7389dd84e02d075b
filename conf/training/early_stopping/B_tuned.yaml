# Written by `make tuning`.
defaults: [/training/early_stopping@_here_, _self_]
optimizer:
  lr: 0.0007
  weight_decay: 0.3
patience: 8
