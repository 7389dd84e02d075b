# @package _global_
# CNN on the padded vector's FFT, with noise.
defaults:
  - override /features: rssi_fft
  - override /model: cnn_fft
