# @package _global_
# Crossed pair: A's network on C's feature.
defaults:
  - A
  - override /features: psd_paper
