_target_: cwtloc.datasets.public.library_small
floor: 3 # or 5
access_points: 31 # the most heard
