_target_: cwtloc.augment.MissedReadings
share: 0.2
