_target_: cwtloc.datasets.small.tabled
name: warsaw_feit
