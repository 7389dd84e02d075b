# @package _global_
# The matcher, fused with the site's own network.
# docs/choosing-a-method.md has the evidence.
defaults:
  - override /matcher: pretrained
  - override /normalise: power
  - override /features: views
  - override /augment: phone
  - override /model: mlp
  - override /training: one_cycle

task:
  prefer: [position, point, room]
drop_unsettled: true
headroom_db: 10
max_age_s: 4
refit: true
network_pays:
  min_scans: 50
  max_access_points: 2000
decode:
  softness: 0.35
  means: [arithmetic]
  squares: true
  max_validation_scans: 1000
