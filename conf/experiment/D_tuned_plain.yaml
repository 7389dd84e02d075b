# @package _global_
# D_tuned without its noise.
defaults:
  - D_tuned
  - override /augment: none
