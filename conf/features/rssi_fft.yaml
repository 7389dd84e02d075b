_target_: cwtloc.features.PaddedFFT
dummies: 9
scaling: none # or max, standard, log
