# @package _global_
# Crossed pair: A's network on C's feature.
defaults:
  - override /features: psd
  - override /training: paper
