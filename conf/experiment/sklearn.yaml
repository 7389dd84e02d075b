# @package _global_
# A scikit-learn estimator on the readings: name it with model._target_.
defaults:
  - override /features: rssi
  - override /augment: none
  - override /model: sklearn
