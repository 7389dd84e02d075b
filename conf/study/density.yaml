# @package _global_
# The library's 48 points have 180 training scans each. Its test scans stay as they are.
runs_dir: runs/density
study:
  question: How much does a sparser survey cost?
  baseline: keep_points=1 keep_scans=1
  matcher_weights: experiments/matcher
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: library
      keep_scans: 1,0.1,0.02
      keep_points: 1,0.5,0.25
      experiment: A_tuned,matcher,knn_tuned
      seed: 0,1,2
