# @package _global_
# CNN on the Morlet scalogram, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /wavelet: tuned/B
  - override /features: tuned/B
  - override /augment: tuned/B
  - override /model: tuned/B
  - override /training: tuned/B

decode:
  softness: 0.35
  least_softness_m: 1.2
