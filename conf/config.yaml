# The paper's proposal: Morse wavelet, scalogram, Gaussian noise, CNN. Presets start from these groups.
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
  - training: early_stopping
  - logger: wandb
  - experiment: A_tuned
  - study: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: null # what reports call the method; null is its preset and overrides
seed: 0
ap_order: sorted # or shuffled, similarity
drop_unsettled: false # leave out APs that were switched on or off during the survey
headroom_db: null # cap each AP this far above its strongest training reading
max_age_s: null # on a walked survey, leave out readings this much older than their scan's freshest
network_pays: null # beside another estimator, the surveys on which the network is trained; null is all
refit: false # train again with the validation scans, once they have made their choices
track: scan # or live, whole_walk: test with the tracker
upkeep: none # or recent, again: for data=upkeep
export: false # also write model.onnx
resume: true # skip a run that finished with the same config, data and code
runs_dir: runs/train
estimators: {} # any others to fuse, by name

decode:
  _target_: cwtloc.locating.fitting.method.Decoding
  max_places: 1024
  softness: 0
  least_softness_m: 0
  distance_weight: 0
  top_k: null
  smoothings: [1.0]
  means: [geometric, arithmetic]
  squares: false
  max_validation_scans: 4000

trainer:
  _target_: pytorch_lightning.Trainer
  _partial_: true
  accelerator: auto
  devices: 1
  num_nodes: 1

hydra:
  # A folder is named after its config, so the same command finds its earlier runs.
  run:
    dir: ${runs_dir}/${run_folder:}
  sweep:
    dir: ${runs_dir}
    subdir: ${run_folder:}
  output_subdir: null
  job:
    name: train
    chdir: false
  help:
    app_name: cwtloc train
  callbacks:
    summary:
      _target_: cwtloc.cli.sweep.Summary
