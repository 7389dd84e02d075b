# @package _global_
# The paper's B: CNN on the Morlet scalogram, without noise.
defaults:
  - override /wavelet: morlet
  - override /augment: none
  - override /training: paper
