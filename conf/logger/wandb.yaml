_target_: pytorch_lightning.loggers.WandbLogger
project: cwtloc
entity: null
offline: true
