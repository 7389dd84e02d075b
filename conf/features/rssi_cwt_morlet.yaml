defaults: [scalogram_morlet, _self_]
_target_: cwtloc.features.PaddedScalogram
dummies: 9
