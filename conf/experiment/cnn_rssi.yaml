# @package _global_
# Control: the CNN with no wavelet.
defaults:
  - override /features: rssi
  - override /augment: none
  - override /training: paper
