# @package _global_
# The paper's F: CNN on the Morlet scalogram of Jang and Hong's padded vector.
defaults:
  - E
  - override /wavelet: morlet_paper
