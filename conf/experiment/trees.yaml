# @package _global_
# Control: extra trees on the readings.
defaults:
  - override /features: rssi
  - override /augment: none
  - override /model: trees
