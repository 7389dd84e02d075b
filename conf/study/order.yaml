# @package _global_
# The wavelet runs along the AP axis, so does the order of APs matter?
runs_dir: runs/order
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A,C
      ap_order: sorted,shuffled,similarity
