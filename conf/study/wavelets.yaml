# @package _global_
# The paper's future work. The rest is A_tuned.
runs_dir: runs/wavelets
study:
  question: Does another Morse wavelet beat MATLAB's default?
  baseline: wavelet.beta=20 wavelet.gamma=3
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      wavelet.beta: 0.25,1,3,20,60
      wavelet.gamma: 1,2,3,4
