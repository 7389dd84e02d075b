# @package _global_
# The paper's future work: other members of the Morse family.
runs_dir: runs/wavelets
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A
      wavelet.beta: 3,9,20,60
      wavelet.gamma: 1,2,3,4
