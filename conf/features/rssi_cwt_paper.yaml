defaults: [scalogram_paper, _self_]
_target_: cwtloc.features.PaddedScalogram
dummies: 9
