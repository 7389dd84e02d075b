# @package _global_
# Control: the tuned CNN with no wavelet.
defaults:
  - override /features: rssi_standard
  - override /model: cnn_rssi
