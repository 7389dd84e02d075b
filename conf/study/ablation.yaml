# @package _global_
# What each part of the recommended model is worth. Judge by the validation column.
runs_dir: runs/ablation
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: >-
        recommended,recommended_wavelet,recommended_magnitude,recommended_shuffled,
        recommended_unaugmented,recommended_voteless
      data: tampere,library
      seed: 0,1,2
      training.max_steps: 1500
