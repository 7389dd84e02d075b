# @package _global_
# The paper's G: CNN on the FFT of Jang and Hong's padded vector.
defaults:
  - A_plain
  - override /features: rssi_fft_paper
