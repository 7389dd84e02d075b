# @package _global_
# Ablation: places scored by the site's own network alone, with neither the matcher nor the vote.
defaults:
  - recommended
  - _self_

matcher:
  shares: [0] # it still gives the radius and the doubt
