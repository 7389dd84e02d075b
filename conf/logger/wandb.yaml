_target_: cwtloc.runs.logs.WandbLog
project: cwtloc
entity: null
offline: true
