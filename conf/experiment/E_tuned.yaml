# @package _global_
# CNN on the Morse scalogram of the padded vector, with noise.
defaults:
  - override /features: rssi_cwt
