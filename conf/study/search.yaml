# @package _global_
# The paper's own search, from the settings that it states.
runs_dir: runs/search
study:
  question: Do other depths, rates and lengths of training beat the paper's?
  baseline: model.depth=15 optimizer.lr=0.01 training.max_steps=150
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A
      model.depth: 10,15,20,30
      optimizer.lr: 0.01,0.1,0.5
      training.max_steps: 100,150,200
