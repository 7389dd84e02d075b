# @package _global_
# Control: the ANN with no wavelet.
defaults:
  - override /features: rssi
  - override /model: ann
  - override /augment: none
  - override /training: paper
