# @package _global_
# The Morse scalogram of the padded vector, with the settings of A_tuned.
defaults:
  - A_tuned
  - _self_

features:
  _target_: cwtloc.features.PaddedScalogram
  dummies: 9
