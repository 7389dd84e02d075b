# @package _global_
# ANN on the readings, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /features: rssi/ann_rssi_tuned
  - override /augment: awgn/ann_rssi_tuned
  - override /model: ann/ann_rssi_tuned
  - override /training: early_stopping/ann_rssi_tuned
