# @package _global_
# The paper's B: CNN on the Morlet scalogram, with noise.
defaults:
  - A
  - override /wavelet: morlet_paper
