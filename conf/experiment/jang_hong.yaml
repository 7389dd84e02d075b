# @package _global_
# Jang and Hong: CNN on the padded vector as an image.
defaults:
  - A_plain
  - override /features: rssi_image
