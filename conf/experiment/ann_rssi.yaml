# @package _global_
# Control: the paper's ANN with no wavelet.
defaults:
  - cnn_rssi
  - override /model: ann
