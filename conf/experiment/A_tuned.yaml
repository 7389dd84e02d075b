# @package _global_
# CNN on the Morse scalogram, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /wavelet: tuned/A
  - override /features: tuned/A
  - override /augment: tuned/A
  - override /model: tuned/A
  - override /training: tuned/A

decode:
  softness: 0.35
  least_softness_m: 1.2
