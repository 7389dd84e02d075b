# @package _global_
# C_tuned without its noise.
defaults:
  - C_tuned
  - override /augment: none
