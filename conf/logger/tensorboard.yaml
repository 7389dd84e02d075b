_target_: pytorch_lightning.loggers.TensorBoardLogger
name: ''
version: tensorboard
default_hp_metric: false
