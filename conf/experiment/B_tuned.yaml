# @package _global_
# CNN on the Morlet scalogram, with noise.
defaults:
  - override /wavelet: morlet
  - override /features: scalogram_morlet
  - override /model: cnn_morlet
