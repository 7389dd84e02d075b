# @package _global_
# Every method gets the same task and readings.
# `make leaderboard` also runs it on uci and library_small, by folds.
runs_dir: runs/leaderboard
study:
  matcher_weights: experiments/matcher
task:
  prefer: [point, position, room]
max_age_s: 4
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: >-
        uji,mall,wifine,library,library_later,tampere,dsi,robot,warsaw_feit,warsaw_flat,bogazici,
        openhps_wifi,openhps_ble,openhps_room,feng_theatre,feng_corridor,feng_office
      experiment: A_tuned,recommended,trees_regressor,trees_classifier,knn_tuned,matcher
