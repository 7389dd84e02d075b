# @package _global_
# B_tuned without its noise.
defaults:
  - B_tuned
  - override /augment: none
