# Trained on month 1, and tested on each of the 25.
_target_: cwtloc.datasets.public.library_months
