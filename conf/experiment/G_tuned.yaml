# @package _global_
# CNN on the padded vector's FFT, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /features: tuned/G
  - override /augment: tuned/G
  - override /model: tuned/G
  - override /training: tuned/G

decode:
  softness: 0.35
  least_softness_m: 1.2
