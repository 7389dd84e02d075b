# @package _global_
# The wavelet runs along the AP axis.
runs_dir: runs/order
study:
  question: Does the order of access points matter?
  baseline: ap_order=sorted
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A_tuned,C_tuned
      ap_order: sorted,shuffled,similarity
