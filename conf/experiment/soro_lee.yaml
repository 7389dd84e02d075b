# @package _global_
# Soro and Lee: CNN on the Morlet scalogram, then the weighted mean of the likeliest points.
defaults:
  - override /wavelet: morlet
  - override /augment: none
  - override /training: paper

decode:
  top_k: 3
