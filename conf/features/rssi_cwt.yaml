defaults: [scalogram, _self_]
_target_: cwtloc.features.PaddedScalogram
dummies: 9
