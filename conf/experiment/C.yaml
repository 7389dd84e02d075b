# @package _global_
# The paper's C: ANN on the Morse PSD, with noise.
defaults:
  - override /features: psd
  - override /model: ann
  - override /training: paper
