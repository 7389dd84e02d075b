# @package _global_
# The paper's F: CNN on the Morlet scalogram of Jang and Hong's padded vector.
defaults:
  - override /wavelet: morlet
  - override /features: rssi_cwt
  - override /augment: none
  - override /training: paper
