# @package _global_
# A_tuned without its noise.
defaults:
  - A_tuned
  - override /augment: none
