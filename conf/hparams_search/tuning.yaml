# @package _global_
# `make tuning`: the same search, on three surveys that no published figure is tested on.
defaults: [default, _self_]
runs_dir: runs/tuning
hparams_search:
  surveys:
    - data=library_small data.floor=5 split.test_share=0.07 split.validation_share=0.35
    - data=library_small data.floor=5 split.test_share=0.07 split.validation_share=0.35 data.access_points=7
    - data=uji_building
