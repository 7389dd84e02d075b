# @package _global_
# Every combination of the paper's four choices, for the main effect of each.
runs_dir: runs/factors
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      wavelet: morse,morlet
      features: scalogram,psd
      model: cnn,ann
      augment: awgn,none
