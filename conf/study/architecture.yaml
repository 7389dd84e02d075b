# @package _global_
# Other networks on the scalogram, each trained until validation stops improving.
runs_dir: runs/architecture
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      model: cnn,cnn_shallow,cnn_deep,cnn_narrow,cnn_wide,cnn_dense15,resnet18,ann
