# @package _global_
# The paper's scalogram throughout, trained until validation stops improving. `make uji-cnn` adds model=knn.
defaults:
  - override /training: early_stopping
  - override /data: uji
  - _self_

runs_dir: runs/uji-cnn
study:
  question: Why does the paper's CNN do worse on uji than nearest neighbours on its own input?
  baseline: model=cnn_paper decode.softness=0
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: A_plain
      model: cnn_paper,cnn
      decode.softness: 0,0.7
