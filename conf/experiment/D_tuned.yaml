# @package _global_
# ANN on the Morlet PSD, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /wavelet: tuned/D
  - override /features: tuned/D
  - override /augment: tuned/D
  - override /model: tuned/D
  - override /training: tuned/D

decode:
  softness: 0.35
  least_softness_m: 1.2
