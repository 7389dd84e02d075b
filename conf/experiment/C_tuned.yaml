# @package _global_
# ANN on the Morse PSD, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /wavelet: tuned/C
  - override /features: tuned/C
  - override /augment: tuned/C
  - override /model: tuned/C
  - override /training: tuned/C

decode:
  softness: 0.35
  least_softness_m: 1.2
