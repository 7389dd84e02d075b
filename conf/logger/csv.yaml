_target_: cwtloc.training.logs.CsvLog
