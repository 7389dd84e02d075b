_target_: cwtloc.research.runs.logs.CsvLog
