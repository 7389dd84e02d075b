_target_: cwtloc.augment.PhoneVariation
noise_db: 3
offset_db: 5
slope: 0.1
deafness_db: 20
max_dropped: 0.25
max_mixed: 0.7
strays: 1
