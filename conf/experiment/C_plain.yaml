# @package _global_
# C without its noise.
defaults:
  - C
  - override /augment: none
