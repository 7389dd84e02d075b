# @package _global_
# Written by `make tuning`.
decode:
  softness: 0.7
  least_softness_m: 1.2
  distance_weight: 1
