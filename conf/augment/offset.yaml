_target_: cwtloc.augment.DeviceOffset
sigma_db: 5
