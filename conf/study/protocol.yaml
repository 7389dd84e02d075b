# @package _global_
runs_dir: runs/protocol
study:
  question: How much does the way of splitting flatter a method?
  baseline: split=visit
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A,A_tuned
      split: leaky,random,visit
