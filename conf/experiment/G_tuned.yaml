# @package _global_
# CNN on the padded vector's FFT, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /features: rssi_fft/G_tuned
  - override /augment: awgn/G_tuned
  - override /model: cnn/G_tuned
  - override /training: early_stopping/G_tuned
