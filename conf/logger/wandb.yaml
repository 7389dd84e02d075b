_target_: cwtloc.research.runs.logs.WandbLog
project: cwtloc
entity: null
offline: true
