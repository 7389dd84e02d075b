# @package _global_
# CNN on the Morse scalogram, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /wavelet: morse/A_tuned
  - override /features: scalogram/A_tuned
  - override /augment: awgn/A_tuned
  - override /model: cnn/A_tuned
  - override /training: early_stopping/A_tuned

decode:
  softness: 0.35
  least_softness_m: 1.2
