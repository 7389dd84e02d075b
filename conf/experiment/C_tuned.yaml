# @package _global_
# ANN on the Morse PSD, with noise.
defaults:
  - override /features: psd
  - override /model: ann
