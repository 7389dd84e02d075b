# The run is scored with the best checkpoint of the first ModelCheckpoint. Add your own as +callbacks.NAME._target_=…
model_checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  dirpath: null # checkpoints/ in the run's folder
  filename: best
  monitor: val/objective # the mean error for positions, and otherwise the share wrong
  mode: null # max for an accuracy, and otherwise min
  save_last: true
  save_on_train_epoch_end: false
  enable_version_counter: false
early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/objective
  mode: null
  patience: 5 # validations
  check_on_train_epoch_end: false
