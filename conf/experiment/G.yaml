# @package _global_
# The paper's G: CNN on the FFT of Jang and Hong's padded vector.
defaults:
  - override /features: rssi_fft
  - override /augment: none
  - override /training: paper
