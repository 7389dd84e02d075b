# @package _global_
# Control: Euclidean nearest neighbours on the readings.
defaults:
  - override /features: rssi
  - override /augment: none
  - override /model: knn
