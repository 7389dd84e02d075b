_target_: cwtloc.survey.public.library_small
floor: 3 # or 5
access_points: 31 # the most heard
