# A hard case: cwtloc/datasets/hard_cases.py lists them.
_target_: cwtloc.datasets.hard_cases.hard_case
case: six_library/0
