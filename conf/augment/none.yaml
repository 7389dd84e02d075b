_target_: cwtloc.augment.NoCopies
