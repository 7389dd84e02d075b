_target_: cwtloc.features.PaddedFFT
dummies: 9
