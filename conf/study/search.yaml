# @package _global_
# The paper's search. The report names the winner on validation scans.
runs_dir: runs/search
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A
      model.depth: 10,15,20,30
      training.optimizer.lr: 0.01,0.1,0.5
      training.max_steps: 100,150,200
