# Wavelet × augmentation × architecture. docs/studies.md has the commands that start it.
program: train.py
method: grid
metric:
  name: val_error
  goal: minimize
parameters:
  wavelet: { values: [morse, morlet] }
  augment: { values: [none, awgn] }
  model: { values: [cnn, ann, resnet18] }
  features: { values: [scalogram, psd] }
  data: { value: simulated }
  seed: { values: [0, 1, 2] }
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - logger.offline=false
  - resume=false
  - runs_dir=runs/wandb-grid
  - ${args_no_hyphens}
