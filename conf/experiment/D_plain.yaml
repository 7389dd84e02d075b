# @package _global_
# The paper's D: ANN on the Morlet PSD, without noise.
defaults:
  - override /wavelet: morlet
  - override /features: psd
  - override /model: ann
  - override /augment: none
  - override /training: paper
