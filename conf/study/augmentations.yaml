# @package _global_
# The paper's future work: other augmentations, for the CNN and for the ANN on Morlet.
runs_dir: runs/augmentations
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A,D
      augment: none,awgn,offset,missed,average,phone
