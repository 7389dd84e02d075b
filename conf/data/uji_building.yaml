# One building of uji's training scans, for searches.
_target_: cwtloc.datasets.hard_cases.uji_building
