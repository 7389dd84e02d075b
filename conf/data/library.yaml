_target_: cwtloc.survey.public.library
month: 1
test_month: null # the same month
