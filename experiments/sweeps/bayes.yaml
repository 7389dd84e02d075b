# Part of the space of conf/hparams_search/default.yaml, for W&B's own search. It minimises the same val_error.
program: train.py
method: bayes
run_cap: 60
metric:
  name: val_error
  goal: minimize
parameters:
  model.depth: { values: [10, 11, 15] }
  model.width: { values: [8, 16] }
  optimizer.lr: { distribution: log_uniform_values, min: 0.0005, max: 0.006 }
  wavelet.beta: { distribution: log_uniform_values, min: 0.25, max: 20 }
  wavelet.gamma: { distribution: uniform, min: 1, max: 3 }
  data: { value: simulated }
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - logger.offline=false
  - resume=false
  - runs_dir=runs/wandb-bayes
  - ${args_no_hyphens}
