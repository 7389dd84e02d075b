_target_: cwtloc.augment.GaussianNoise
sigma_db: null # measured on the training scans
