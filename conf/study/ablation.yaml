# @package _global_
# Judge by the validation column.
runs_dir: runs/ablation
study:
  question: What is each part of the recommended model worth?
  baseline: experiment=recommended
  matcher_weights: experiments/matcher
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: >-
        recommended,matcher,recommended_voteless,recommended_vote,recommended_unaugmented,
        recommended_wavelet,recommended_magnitude,recommended_shuffled
      data: tampere,library
      seed: 0,1,2
      # Shorter than the real thing, and scored before any final fit, to keep the study affordable.
      trainer.max_steps: 1000
      refit: false
cross_validation: null
