# @package _global_
# On the default splits, where the paper study uses folds.
runs_dir: runs/tuned
study:
  question: What does tuning add to the paper's stated settings?
  baseline: experiment=A
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: A,A_tuned
      data: library_small,uci,uji
