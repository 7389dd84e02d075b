_target_: cwtloc.features.PaddedFFT
dummies: 9
scaling: standard # or none, max, log
