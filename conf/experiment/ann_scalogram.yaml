# @package _global_
# Crossed pair: C's network on A's feature.
defaults:
  - A
  - override /model: ann
