# @package _global_
# The recommended model on every public test set.
runs_dir: runs/accuracy
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: recommended
      data: uji,wifine,library,library_later,tampere,uci
      seed: 0,1,2
      export: true
