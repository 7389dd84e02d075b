# The official test set if there is one, else whole visits, else the last scans.
_target_: cwtloc.survey.splits.SplitRule
name: auto
test_share: 0.25
validation_share: 0.15
seed: 0 # apart from the run's seed, so that all runs share their test scans
