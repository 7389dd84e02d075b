# The defaults are the paper's proposal with its best known settings: Morse wavelet, scalogram, Gaussian noise, CNN.
# Options that end in _paper have the settings that the paper states. docs/config.md lists them all.
defaults:
  - _self_
  - data: simulated
  - task: auto
  - split: auto
  - normalise: paper
  - wavelet: morse
  - features: scalogram
  - augment: awgn
  - model: cnn
  - vote: null
  - matcher: null
  - optimizer: adamw
  - scheduler: plateau
  - callbacks: default
  - trainer: default
  - logger: wandb
  - hydra: default
  - training: early_stopping
  - experiment: A_tuned
  - study: null
  - hparams_search: null
  - debug: null

name: null # what reports call the method; null is its preset and overrides
seed: 0
ckpt_path: null # a checkpoint to go on training from
cuda_graphs: null # true replays the training steps on a GPU, which is quicker, but runs no hooks on the network
keep_points: 1 # the share of the surveyed points to learn from
keep_scans: 1 # the share of each point's scans
ap_order: sorted # or shuffled, similarity
drop_unsettled: false # leave out APs that were switched on or off during the survey
headroom_db: null # cap each AP this far above its strongest training reading
max_age_s: null # on a walked survey, leave out readings this much older than their scan's freshest
network_pays: null # beside another estimator, the surveys on which the network is trained; null is all
cross_validation: null # or all, one: calibrate the matcher alone on folds, and not on one validation set
refit: false # train again with the validation scans, once they have made their choices
track: scan # or live, whole_walk: test with the tracker
upkeep: none # or recent, again: for data=upkeep
export: false # also write model.onnx
resume: true # skip a run that has finished, and go on with one that was interrupted
runs_dir: runs/train
estimators: {} # any others to fuse, by name

decode:
  _target_: cwtloc.locating.fitting.method.Decoding
  max_places: 1024
  softness: 0.7
  least_softness_m: 1.2
  distance_weight: 1
  top_k: null
  smoothings: [1.0]
  means: [geometric, arithmetic]
  squares: false
  max_validation_scans: 4000
