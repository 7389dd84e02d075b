# @package _global_
# The paper's D: ANN on the Morlet PSD, with noise.
defaults:
  - override /wavelet: morlet
  - override /features: psd
  - override /model: ann
  - override /training: paper
