# @package _global_
# Control: extra trees that regress the position, where `trees_classifier` names a place.
defaults:
  - sklearn
  - _self_

refit: true
model:
  _target_: sklearn.ensemble.ExtraTreesRegressor
  n_estimators: 100
  max_features: 100 # tried at each split, which bounds the time on sites with thousands of APs
