# @package _global_
# The paper's two wavelets, each with its best settings.
runs_dir: runs/demo
study:
  question: Does Morse beat Morlet?
  baseline: wavelet=morlet
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      wavelet: morse,morlet
