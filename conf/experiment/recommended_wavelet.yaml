# @package _global_
# Ablation: with four short Morse filters, an octave apart, beside the readings.
defaults:
  - recommended
  - override /wavelet: morse_paper
  - override /features: channels
  - _self_

wavelet:
  beta: 3
