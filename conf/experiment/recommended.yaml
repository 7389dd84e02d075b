# @package _global_
# The most accurate method, which `cwtloc fit` runs. docs/choosing-a-method.md has the evidence.
defaults:
  - override /normalise: power
  - override /features: views
  - override /augment: phone
  - override /model: mlp
  - override /vote: sorensen
  - override /training: one_cycle

task:
  prefer: [position, point, room]
drop_unsettled: true
headroom_db: 10
refit: true
decode:
  softness: 0.35
  least_softness_m: 1.2
  distance_weight: 1
  smoothings: [1, 0.4, 4]
