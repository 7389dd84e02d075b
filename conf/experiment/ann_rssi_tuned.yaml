# @package _global_
# ANN on the readings, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /features: tuned/ann_rssi
  - override /augment: tuned/ann_rssi
  - override /model: tuned/ann_rssi
  - override /training: tuned/ann_rssi

decode:
  softness: 0.35
  least_softness_m: 1.2
