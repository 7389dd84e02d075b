_target_: cwtloc.baselines.ExtraTrees
trees: 200
