_target_: cwtloc.runs.logs.CsvLog
