# @package _global_
# The Morlet scalogram of the padded vector, with the settings of B_tuned.
defaults:
  - B_tuned
  - _self_

features:
  _target_: cwtloc.features.PaddedScalogram
  dummies: 9
