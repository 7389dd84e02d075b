# @package _global_
# CNN on the Morlet scalogram of the padded vector, with noise.
defaults:
  - E_tuned
  - override /wavelet: morlet
