# @package _global_
# CNN on the Morlet scalogram of the padded vector, with noise.
defaults:
  - B_tuned
  - override /features: rssi_cwt_morlet
