_target_: cwtloc.datasets.small.warsaw_flat
