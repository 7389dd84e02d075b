_target_: cwtloc.datasets.small.tabled
name: feng_theatre
