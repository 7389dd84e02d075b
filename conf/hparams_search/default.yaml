# @package _global_
# An Optuna search on the command's own method and data. Settings that the method lacks, or that the command sets, are
# not searched. Add others on the command line, as in model.hidden=64,128 or 'optimizer.lr=tag(log,interval(1e-4,1e-2))'.
runs_dir: runs/optuna
hparams_search:
  _target_: cwtloc.research.search.Plan
  trials: 24
  seed: 0
  surveys: [""]
  space:
    wavelet.beta: tag(log, interval(0.25, 20.0))
    wavelet.gamma: interval(1.0, 3.0)
    wavelet.real: true, false
    features.voices: 1, 2, 3, 4
    features.octaves: 2, 3, 4
    features.padding: zero, reflect
    features.scaling: standard, none, log
    features.window: 1, 2, 4
    features.decibels: false, true
    model.depth: 10, 11, 15
    model.width: 8, 16
    model.pool_width: true, false
    model.dropout: 0.2, 0.5
    augment.sigma_db: null, 1, 2
    optimizer.lr: tag(log, interval(0.0005, 0.006))
    optimizer.weight_decay: 0.01, 0.3
