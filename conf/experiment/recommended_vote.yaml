# @package _global_
# Ablation: with the neighbour vote as a third estimator.
defaults:
  - recommended
  - override /vote: sorensen
  - _self_

vote:
  weights: [0.25]
