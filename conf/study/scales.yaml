# @package _global_
# `make matcher-scales` first pretrains each variant, without the sites that score it here.
defaults:
  - override /data: case
  - _self_

runs_dir: runs/scales
study:
  question: What are the matcher's spatial scales worth?
  baseline: variant=1-alone
variant: 1-alone
matcher:
  weights: experiments/matcher/scales/${variant}.onnx
cross_validation: null
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: matcher
      data.case: half_points,other_walks,other_scans/0,other_scans/1,other_scans/2,other_scans/3
      variant: 1-alone,2-alone-and-near,3-all,3-all-another-seed,4-all-and-wavelet
