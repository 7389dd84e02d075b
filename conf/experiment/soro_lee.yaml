# @package _global_
# Soro and Lee: CNN on the Morlet scalogram, then the weighted mean of the likeliest points.
defaults:
  - B_plain

decode:
  top_k: 3
