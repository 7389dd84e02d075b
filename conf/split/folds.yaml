# Cross-validation. Sweep split.fold=0,1,2,3,4 to test each scan once; the report pools the folds.
defaults: [auto, _self_]
name: folds
folds: 5
fold: 0
