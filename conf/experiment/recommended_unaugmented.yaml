# @package _global_
# Ablation: without augmentation.
defaults:
  - recommended
  - override /augment: none
  - _self_
