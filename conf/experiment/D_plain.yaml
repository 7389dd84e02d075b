# @package _global_
# D without its noise.
defaults:
  - D
  - override /augment: none
