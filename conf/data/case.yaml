# A hard case: cwtloc/survey/hard_cases.py lists them.
_target_: cwtloc.survey.hard_cases.hard_case
case: six_library/0
