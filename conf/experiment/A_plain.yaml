# @package _global_
# A without its noise.
defaults:
  - A
  - override /augment: none
