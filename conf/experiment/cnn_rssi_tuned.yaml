# @package _global_
# CNN on the readings, with noise, as `make tuning` chose and wrote it.
defaults:
  - tuned/positions
  - override /features: rssi/cnn_rssi_tuned
  - override /augment: awgn/cnn_rssi_tuned
  - override /model: cnn/cnn_rssi_tuned
  - override /training: early_stopping/cnn_rssi_tuned
