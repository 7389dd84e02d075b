# @package _global_
# Control: `trees`, fitted again with the validation scans.
defaults:
  - trees
  - _self_

refit: true
