# @package _global_
# Ablation: without the neighbour vote.
defaults:
  - recommended
  - override /vote: null
  - _self_
