# @package _global_
# The paper's A: CNN on the Morse scalogram, with noise.
defaults:
  - override /training: paper
