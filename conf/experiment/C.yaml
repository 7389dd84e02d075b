# @package _global_
# The paper's C: ANN on the Morse PSD, with noise.
defaults:
  - A
  - override /features: psd_paper
  - override /model: ann
