# @package _global_
# Crossed pair: C's network on A's feature.
defaults:
  - override /model: ann
  - override /training: paper
