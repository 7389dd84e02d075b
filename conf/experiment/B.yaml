# @package _global_
# The paper's B: CNN on the Morlet scalogram, with noise.
defaults:
  - override /wavelet: morlet
  - override /training: paper
