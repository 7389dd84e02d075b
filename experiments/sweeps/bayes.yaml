# The paper's ranges for depth, rate and iterations, with the Morse parameters. It is steered by validation scans.
program: train.py
method: bayes
run_cap: 60
metric:
  name: val_error
  goal: minimize
parameters:
  model.depth: { distribution: int_uniform, min: 10, max: 30 }
  training.optimizer.lr: { distribution: log_uniform_values, min: 0.01, max: 0.5 }
  training.max_steps: { distribution: int_uniform, min: 100, max: 200 }
  wavelet.beta: { distribution: log_uniform_values, min: 2, max: 60 }
  wavelet.gamma: { distribution: uniform, min: 1, max: 4 }
  data: { value: simulated }
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - experiment=A
  - logger.offline=false
  - resume=false
  - runs_dir=runs/wandb-bayes
  - ${args_no_hyphens}
