# @package _global_
# Morse against Morlet.
runs_dir: runs/demo
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      wavelet: morse,morlet
