# `cwtloc pretrain`: the matcher's weights. docs/matcher.md describes it.
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

output: matcher.onnx
episodes: # made-up jobs from each site, of 48 scans each
  homes: 1600
  halls: 600
  uji: 600
  tampere: 300
  library: 400
  wifine: 450
  mall: 350
  robot: 200
  dsi: 250
leave_out: [] # sites that the weights must not see
steps: 6000
batch_size: 64
seed: 0
workers: 2 # processes that make episodes
runs_dir: runs/matcher
episodes_dir: null # 5 GB; by default a folder in runs_dir for this version of the code

network:
  _target_: cwtloc.pretraining.network.MatcherNetwork
  channels: 32
  width: 64
  rounds: 2
  scales: [0, 1, 2]
  wavelet: false

optimizer:
  _target_: cwtloc.pretraining.optimizer.MuonAndAdamW
  lr: 0.003
  muon_lr: 0.015
  weight_decay: 0.25

trainer:
  _target_: pytorch_lightning.Trainer
  accelerator: cpu
  devices: 1
  gradient_clip_val: 1.0
  num_sanity_val_steps: 0
  enable_checkpointing: false
  enable_model_summary: false

hydra:
  run:
    dir: ${runs_dir}
  sweep:
    dir: ${runs_dir}
    subdir: .
  output_subdir: null
  job:
    name: pretrain
    chdir: false
  help:
    app_name: cwtloc pretrain
