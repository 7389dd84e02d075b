# @package _global_
# The paper's A: CNN on the Morse scalogram, without noise.
defaults:
  - override /augment: none
  - override /training: paper
