# @package _global_
# Control: Sørensen nearest neighbours on the readings.
defaults:
  - override /features: rssi
  - override /augment: none
  - override /model: knn

model:
  metric: sorensen
