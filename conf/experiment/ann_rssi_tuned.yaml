# @package _global_
# Control: the tuned ANN with no wavelet.
defaults:
  - override /features: rssi
  - override /model: ann
