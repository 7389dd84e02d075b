# @package _global_
# CNN on the Morlet scalogram, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /wavelet: morlet/B_tuned
  - override /features: scalogram/B_tuned
  - override /augment: awgn/B_tuned
  - override /model: cnn/B_tuned
  - override /training: early_stopping/B_tuned
