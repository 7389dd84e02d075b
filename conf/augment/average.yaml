_target_: cwtloc.augment.LocalAverage
