_target_: cwtloc.models.ExtraTrees
trees: 200
