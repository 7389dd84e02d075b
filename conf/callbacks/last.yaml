# For a training of fixed length, which is scored with its last weights.
batch_norm:
  _target_: cwtloc.training.callbacks.RecomputeBatchNorm
last_checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  dirpath: null # checkpoints/ in the run's folder
  filename: last
  monitor: step
  mode: max
  enable_version_counter: false
