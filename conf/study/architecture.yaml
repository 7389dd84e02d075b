# @package _global_
# Each network gets A_tuned's image, noise and training.
runs_dir: runs/architecture
study:
  question: Does another network beat the paper's CNN?
  baseline: model=cnn_paper
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      model: cnn_paper,cnn,cnn_shallow,cnn_deep,cnn_narrow,cnn_wide,cnn_dense15,resnet18,ann
