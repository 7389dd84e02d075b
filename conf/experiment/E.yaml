# @package _global_
# The paper's E: CNN on the Morse scalogram of Jang and Hong's padded vector.
defaults:
  - A_plain
  - override /features: rssi_cwt_paper
