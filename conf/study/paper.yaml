# @package _global_
# Every method in the paper, as stated and tuned, with the crossed pairs and the controls that it lacks.
runs_dir: runs/paper
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: >-
        A_tuned,A_tuned_plain,B_tuned,B_tuned_plain,C_tuned,C_tuned_plain,D_tuned,D_tuned_plain,
        E_tuned,F_tuned,G_tuned,cnn_rssi_tuned,ann_rssi_tuned,
        A,A_plain,B,B_plain,C,C_plain,D,D_plain,E,F,G,soro_lee,jang_hong,
        cnn_psd,ann_scalogram,cnn_rssi,ann_rssi,knn,knn_sorensen,trees
