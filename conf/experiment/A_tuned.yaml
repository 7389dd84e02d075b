# @package _global_
# CNN on the Morse scalogram, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /wavelet: morse/A_tuned
  - override /features: scalogram/A_tuned
  - override /augment: awgn/A_tuned
  - override /model: cnn/A_tuned
  - override /training: early_stopping/A_tuned
