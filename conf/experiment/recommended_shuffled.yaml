# @package _global_
# Ablation: with the wavelet, over APs in a random order.
defaults:
  - recommended
  - override /wavelet: morse_paper
  - override /features: channels
  - _self_

wavelet:
  beta: 3
ap_order: shuffled
