# @package _global_
# Jang and Hong: CNN on the padded vector as an image.
defaults:
  - override /features: rssi_image
  - override /augment: none
  - override /training: paper
