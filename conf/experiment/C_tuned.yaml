# @package _global_
# ANN on the Morse PSD, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /wavelet: morse/C_tuned
  - override /features: psd/C_tuned
  - override /augment: awgn/C_tuned
  - override /model: ann/C_tuned
  - override /training: early_stopping/C_tuned
