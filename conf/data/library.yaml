_target_: cwtloc.datasets.public.library
month: 1
test_month: null # the same month
