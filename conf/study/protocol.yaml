# @package _global_
# How much the way of splitting flatters one method.
runs_dir: runs/protocol
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A
      split: leaky,random,visit
