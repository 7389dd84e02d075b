# @package _global_
# ANN on the Morlet PSD, with noise.
defaults:
  - C_tuned
  - override /wavelet: morlet
