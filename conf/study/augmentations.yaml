# @package _global_
# The paper's future work, for its CNN and for its ANN on Morlet.
runs_dir: runs/augmentations
study:
  question: Does any augmentation beat none?
  baseline: augment=none
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A_tuned,D_tuned
      augment: none,awgn,offset,missed,average,phone
