# @package _global_
# ANN on the Morlet PSD, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /wavelet: morlet/D_tuned
  - override /features: psd/D_tuned
  - override /augment: awgn/D_tuned
  - override /model: ann/D_tuned
  - override /training: early_stopping/D_tuned
