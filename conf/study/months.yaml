# @package _global_
# Each method learns the library's first month once, and is tested on all 25. The report has a score for each month.
runs_dir: runs/months
study:
  question: Which method ages best?
  baseline: experiment=knn_tuned
  matcher_weights: experiments/matcher
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: library_months
      experiment: A_tuned,recommended,matcher,knn_tuned,trees_classifier
