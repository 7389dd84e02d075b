# The library met again later: cwtloc/datasets/upkeep_cases.py lists the cases.
_target_: cwtloc.datasets.upkeep_cases.upkeep_case
case: real
month: 25
