# @package _global_
# The paper's A: CNN on the Morse scalogram, with noise, and with the settings that it states.
defaults:
  - override /wavelet: morse_paper
  - override /features: scalogram_paper
  - override /model: cnn_paper
  - override /training: paper

decode: # each position is a class like any other
  softness: 0
  least_softness_m: 0
  distance_weight: 0
