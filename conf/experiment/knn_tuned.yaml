# @package _global_
# Control: nearest neighbours, with the distance, the power and k chosen on validation scans.
defaults:
  - override /normalise: power
  - override /features: rssi
  - override /augment: none
  - override /model: knn

refit: true
normalise:
  power: 1
model:
  metric: [sorensen, euclidean]
  powers: [1, 2, 2.718]
decode:
  squares: true
  smoothings: [1, 100] # the neighbours' median position, or their mean
