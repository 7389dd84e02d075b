# @package _global_
# The paper's C: ANN on the Morse PSD, without noise.
defaults:
  - override /features: psd
  - override /model: ann
  - override /augment: none
  - override /training: paper
