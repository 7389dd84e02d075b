_target_: cwtloc.features.PaddedImage
dummies: 9
