_target_: cwtloc.datasets.public.uji
