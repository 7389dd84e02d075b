# @package _global_
# Small, old and damaged surveys, made from training scans in cwtloc/datasets/hard_cases.py.
defaults:
  - override /data: case
  - _self_

runs_dir: runs/hard-cases
study:
  question: Does the matcher hold up where the survey is poor?
  baseline: experiment=knn_tuned
  matcher_weights: experiments/matcher
task:
  prefer: [position, room]
max_age_s: 4
network_pays: null # always train it, since this is the evidence for when `recommended` skips it
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.case: ${hard_cases_except:other_walks} # a whole mall, for study=scales
      experiment: recommended,matcher,knn_tuned,trees_classifier
