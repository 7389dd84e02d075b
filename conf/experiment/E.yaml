# @package _global_
# The paper's E: CNN on the Morse scalogram of Jang and Hong's padded vector.
defaults:
  - override /features: rssi_cwt
  - override /augment: none
  - override /training: paper
