_target_: cwtloc.augment.PhoneVariation
noise_db: 3
offset_db: 5
max_dropped: 0.5
max_mixed: 0.5
strays: 1
