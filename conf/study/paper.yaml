# @package _global_
# Every method in the paper, the crossed pairs, and the controls that it lacks.
runs_dir: runs/paper
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: >-
        A,A_plain,B,B_plain,C,C_plain,D,D_plain,E,F,G,soro_lee,jang_hong,
        cnn_psd,ann_scalogram,cnn_rssi,ann_rssi,knn,knn_sorensen,trees
