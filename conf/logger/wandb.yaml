_target_: cwtloc.training.logs.WandbLog
project: cwtloc
entity: null
offline: true
