# @package _global_
# The paper's D: ANN on the Morlet PSD, with noise.
defaults:
  - C
  - override /wavelet: morlet_paper
