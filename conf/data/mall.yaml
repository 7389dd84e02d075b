_target_: cwtloc.datasets.public.mall
