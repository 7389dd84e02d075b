# @package _global_
# Ablation: with those filters' magnitudes only.
defaults:
  - recommended
  - override /wavelet: morse_paper
  - override /features: channels
  - _self_

wavelet:
  beta: 3
features:
  magnitude_only: true
