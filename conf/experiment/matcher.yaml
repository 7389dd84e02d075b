# @package _global_
# The matcher alone, which `cwtloc fit` runs. It trains nothing and needs no torch.
defaults:
  - override /matcher: pretrained
  - override /model: null
  - override /augment: null

task:
  prefer: [position, point, room]
drop_unsettled: true
max_age_s: 4
cross_validation: all
refit: true # this and max_validation_scans count only without cross-validation
decode:
  squares: true
  max_validation_scans: 1000
