# @package _global_
# Control: the paper's CNN with no wavelet.
defaults:
  - A_plain
  - override /features: rssi
