# @package _global_
# CNN on the readings, with noise, as `make tuning` chose and wrote it.
defaults:
  - override /features: tuned/cnn_rssi
  - override /augment: tuned/cnn_rssi
  - override /model: tuned/cnn_rssi
  - override /training: tuned/cnn_rssi

decode:
  softness: 0.35
  least_softness_m: 1.2
