# @package _global_
# B without its noise.
defaults:
  - B
  - override /augment: none
